#include "harness/cli/commands.h"

#include "harness/cli/options.h"
#include "harness/pick/pick.h"
#include "harness/run/filter.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"

#include <math.h>

static bool deliver(const cJSON *picks, const char *output, kp_error *error)
{
    const int picked = cJSON_GetArraySize(kp_json_get(picks, "picks"));
    const int unpicked = cJSON_GetArraySize(kp_json_get(picks, "unpicked"));
    kp_print_picks(picked ? stdout : stderr, picks);
    if (picked == 0)
        return kp_fail(error, KP_EXIT_FAILED, "nothing qualifies: %s",
                       unpicked ? "each variant is excluded, for the reason above"
                                : "no row was timed, which takes `kernproof run` on a GPU");
    if (unpicked)
        kp_say("nothing qualifies at %d of %d measured points", unpicked, picked + unpicked);
    if (!output)
        return true;
    if (!(kp_ends_with(output, ".h") ? kp_write_picks_header(output, picks, error)
                                     : kp_json_write(output, picks, error)))
        return false;
    kp_say("wrote %s", output);
    return true;
}

static bool pick(const kp_strings *paths, kp_results *files, const kp_constraints *constraints,
                 const char *output, kp_error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (output && kp_same_file(output, paths->items[i]))
            return kp_fail(error, KP_EXIT_USAGE, "-o %s would replace the results", output);
        if (!kp_results_load(&files[i], paths->items[i], error))
            return false;
        if (!files[i].complete)
            kp_say("%s is from a run that did not finish", paths->items[i]);
    }
    cJSON *picks = NULL;
    const bool done = kp_make_picks(files, paths->count, constraints, &picks, error) &&
                      deliver(picks, output, error);
    cJSON_Delete(picks);
    return done;
}

void kp_command_pick(int argc, char **argv, kp_error *error)
{
    kp_constraints constraints = {.max_error = (double)INFINITY, .max_workspace = (double)INFINITY};
    const char *output = NULL;
    kp_strings ops = {0};
    kp_strings across = {0};
    kp_parser parser = {
        .usage = "pick RESULTS... [-o FILE]",
        .about = "Gives, for each GPU, operation and size range, the fastest variant that passed,\n"
                 "with its knobs and its margin over the runner-up. Where intervals overlap it is\n"
                 "a tie, which goes to the more accurate variant, then to a deterministic one.\n"
                 "If nothing qualifies it says why, and exits 1.\n",
        .example = "  kernproof pick kernproof-out/results.json -o picks.json\n"
                   "  kernproof pick results/h100.json --op sh_forward --across dtype,layout "
                   "--max-error 1e-3\n",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
    };
    KP_OPTION(&parser, "output", "FILE", "write JSON, or a C header if FILE ends in .h", 'o',
              .text = &output);
    KP_OPTION(&parser, "op", "GLOB", "only these operations; may be repeated", .list = &ops);
    KP_OPTION(&parser, "deterministic", NULL, "only variants that repeat bit for bit",
              .flag = &constraints.deterministic);
    KP_OPTION(&parser, "max-error", "E", "the most total relative L2 error",
              .number = &constraints.max_error, .max = 1e30);
    KP_OPTION(&parser, "max-workspace", "BYTES", "the most workspace, such as 0 or 64M",
              .number = &constraints.max_workspace, .max = 0x1p53);
    KP_OPTION(&parser, "across", "KEY,KEY", "choose these options too, such as dtype,layout",
              .list = &across);
    if (kp_parse_options(&parser, argc, argv, error)) {
        constraints.ops = kp_split_patterns(&ops);
        for (size_t i = 0; i < across.count; i++)
            kp_strings_split(&constraints.across, across.items[i], ",");
        kp_results *files = kp_alloc(parser.operands.count, sizeof *files);
        pick(&parser.operands, files, &constraints, output, error);
        kp_results_free_all(files, parser.operands.count);
    }
    kp_strings_free(&constraints.ops);
    kp_strings_free(&constraints.across);
    kp_parser_free(&parser);
}
