#include "tests/support/test.h"

#include "harness/support/files.h"
#include "harness/support/text.h"

#include <ftw.h>
#include <libgen.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_near(double got, double wanted, double tolerance, const char *file, int line)
{
    if (fabs(got - wanted) <= tolerance)
        return;
    print_error("%.17g is not within %g of %.17g\n", got, tolerance, wanted);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" is not in \"%.2000s\"\n", part, text ? text : "(null)");
    _fail(file, line);
}

static char folder[] = "/tmp/kernproof-test-XXXXXX";
static kp_strings paths;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    kp_strings_free(&paths);
}

const char *scratch_path(const char *name)
{
    if (paths.count == 0) {
        assert_non_null(mkdtemp(folder));
        atexit(remove_scratch);
    }
    char *path = kp_format("%s/%s", folder, name);
    kp_strings_add(&paths, path);
    free(path);
    return paths.items[paths.count - 1];
}

const char *scratch_file(const char *name, const char *bytes, size_t length)
{
    const char *path = scratch_path(name);
    char *copy = kp_format("%s", path);
    assert_true(kp_make_folder(dirname(copy), &(kp_error){0}));
    free(copy);
    assert_true(kp_write_file(path, bytes, length, &(kp_error){0}));
    return path;
}
