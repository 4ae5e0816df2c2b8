#include "harness/cli/commands.h"
#include "harness/cli/gate.h"

void kp_add_gate_options(kp_parser *parser, kp_gate *gate)
{
    *gate = (kp_gate){.threshold = KP_DEFAULT_THRESHOLD};
    KP_OPTION(parser, "threshold", "PCT", "how much slower a row may get (default 3)",
              .number = &gate->threshold, .max = 1e6);
    KP_OPTION(parser, "accept", "GLOB", "let rows of this name be slower, less accurate or gone",
              .list = &gate->accept);
    KP_OPTION(parser, "allow-missing", NULL, "let rows of the baseline be gone or skipped",
              .flag = &gate->allow_missing);
    KP_OPTION(parser, "across-gpus", NULL, "compare different GPUs or back ends, for information",
              .flag = &gate->across_gpus);
}

bool kp_conclude(const kp_comparison *comparison, const kp_exports *exports, kp_error *error)
{
    kp_print_comparison(stdout, comparison);
    if (!kp_export(exports, comparison->after, comparison, error))
        return false;
    if (comparison->failures == 0)
        return true;
    if (comparison->changes[0].outcome == KP_BROKEN)
        return kp_fail(error, KP_EXIT_FAILED, "the gate fails: %s is broken",
                       comparison->changes[0].name);
    return kp_fail(error, KP_EXIT_FAILED,
                   "the gate fails. If the change is intended, give --accept OP/VARIANT%s",
                   comparison->outcomes[KP_MISSING] ? " or --allow-missing" : "");
}

void kp_command_compare(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "compare BASE NEW [OPTIONS]",
        .about = "Exits 1 if a row of NEW is slower than in BASE (by the threshold and 1 us, on\n"
                 "each side's fastest round), markedly less accurate, broken or missing.\n"
                 "run --baseline does the same, and measures a suspect row again first.\n",
        .example =
            "  kernproof compare main/results.json kernproof-out/results.json\n"
            "  kernproof compare a.json b.json --accept sh_forward/staged --junit gate.xml\n",
        .min_operands = 2,
        .max_operands = 2};
    kp_gate gate;
    kp_exports exports = {0};
    kp_add_gate_options(&parser, &gate);
    kp_add_export_options(&parser, &exports);

    kp_results before = {0};
    kp_results after = {0};
    kp_comparison comparison = {0};
    if (kp_parse_options(&parser, argc, argv, error)) {
        const char *base = parser.operands.items[0];
        const char *next = parser.operands.items[1];
        if (kp_results_load(&before, base, error) && kp_results_load(&after, next, error) &&
            kp_check_exports(&exports, base, error) && kp_check_exports(&exports, next, error) &&
            kp_compare(&comparison, &before, base, &after, next, &gate, error))
            kp_conclude(&comparison, &exports, error);
    }
    kp_comparison_free(&comparison);
    kp_results_free(&after);
    kp_results_free(&before);
    kp_parser_free(&parser);
}
