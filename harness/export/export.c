#include "harness/export/export.h"

#include "harness/support/files.h"
#include "harness/support/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool check_writable(const char *path, kp_error *error)
{
    char *folder = kp_format("%.*s.", (int)(kp_base_name(path) - path), path);
    const bool ok = access(path, W_OK) == 0 || access(folder, W_OK) == 0 ||
                    kp_fail(error, KP_EXIT_USAGE, "cannot write %s: %s", path, strerror(errno));
    free(folder);
    return ok;
}

bool kp_check_exports(const kp_exports *exports, const char *input, kp_error *error)
{
    const char *paths[] = {exports->markdown, exports->junit, exports->csv, exports->benchmark,
                           input};
    for (size_t i = 0; i < KP_COUNT(paths); i++)
        for (size_t j = i + 1; paths[i] && j < KP_COUNT(paths); j++)
            if (paths[j] && kp_same_file(paths[i], paths[j]))
                return kp_fail(error, KP_EXIT_USAGE,
                               "writing %s would replace %s: choose another name", paths[i],
                               j + 1 < KP_COUNT(paths) ? "another output" : "a results file");
    for (size_t i = 0; i + 1 < KP_COUNT(paths); i++)
        if (paths[i] && !check_writable(paths[i], error))
            return false;
    return true;
}

bool kp_export(const kp_exports *exports, const kp_results *results,
               const kp_comparison *comparison, kp_error *error)
{
    const struct {
        const char *path;
        void (*of_results)(FILE *, const kp_results *);
        void (*of_comparison)(FILE *, const kp_comparison *);
    } formats[] = {
        {exports->markdown, kp_results_markdown, kp_comparison_markdown},
        {exports->junit, kp_results_junit, kp_comparison_junit},
        {exports->csv, kp_results_csv, kp_comparison_csv},
        {exports->benchmark, kp_results_benchmark, NULL},
    };
    fflush(stdout); /* a format may go there too */
    for (size_t i = 0; i < KP_COUNT(formats); i++) {
        if (!formats[i].path)
            continue;
        kp_output output;
        if (!kp_output_open(&output, formats[i].path, error))
            return false;
        if (comparison && formats[i].of_comparison)
            formats[i].of_comparison(output.stream, comparison);
        else
            formats[i].of_results(output.stream, results);
        if (!kp_output_commit(&output, error))
            return false;
    }
    return true;
}
