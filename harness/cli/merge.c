#include "harness/results/merge.h"

#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/support/memory.h"

#include <stdlib.h>

static void tell(const kp_results *merged, size_t replaced, const char *output, kp_error *error)
{
    kp_strings notes = {0};
    kp_json_strings(merged->environment, "notes", &notes);
    for (size_t i = 0; i < notes.count; i++)
        kp_say("%s", notes.items[i]);
    kp_strings_free(&notes);
    if (replaced)
        kp_say(
            "rows that were given more than once, and kept from the last file that ran them: %zu",
            replaced);
    char *counts = kp_verdict_counts(merged);
    kp_set_error(error, kp_bad_rows(merged) ? KP_EXIT_FAILED : KP_EXIT_OK, "wrote %s, with %s",
                 output, counts);
    free(counts);
}

static void merge_files(const kp_strings *paths, const char *output, kp_error *error)
{
    kp_results *parts = kp_alloc(paths->count, sizeof *parts);
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = kp_results_load(&parts[i], paths->items[i], error);
    kp_results merged = {0};
    size_t replaced = 0;
    if (ok && kp_merge(&merged, &replaced, parts, paths, error) &&
        kp_json_write(output, merged.json, error))
        tell(&merged, replaced, output, error);
    kp_results_free(&merged);
    kp_results_free_all(parts, paths->count);
}

void kp_command_merge(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "merge RESULTS... -o FILE",
        .about = "Joins the shards of a run, or any runs from one GPU model. A missing or doubled\n"
                 "shard exits 2. Like one run, it exits 1 if a row fails; the file is written.\n",
        .example = "  kernproof merge shard-*/results.json -o results.json\n",
        .min_operands = 1,
        .max_operands = SIZE_MAX};
    const char *output = NULL;
    KP_OPTION(&parser, "output", "FILE", "the merged results", 'o', .text = &output);
    if (kp_parse_options(&parser, argc, argv, error)) {
        if (output)
            merge_files(&parser.operands, output, error);
        else
            kp_set_error(error, KP_EXIT_USAGE, "merge needs -o FILE");
    }
    kp_parser_free(&parser);
}
