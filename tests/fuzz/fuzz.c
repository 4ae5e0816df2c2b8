#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static char path[64];
    static int file = -1;
    if (file < 0) {
        file = memfd_create("fuzz", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
        abort();
    return path;
}

const kp_catalog *fuzz_catalog(void)
{
    static kp_catalog catalog;
    kp_error error;
    if (!catalog.count && !kp_catalog_open(&catalog, NULL, &error))
        abort();
    return &catalog;
}

bool fuzz_checked(bool ok, const kp_error *error)
{
    if (!ok && (!*error->message || strchr(error->message, '\n') ||
                (error->code != KP_EXIT_USAGE && error->code != KP_EXIT_MACHINE)))
        abort();
    return ok;
}
