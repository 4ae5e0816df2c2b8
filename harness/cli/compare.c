#include "harness/cli/commands.h"
#include "harness/cli/gate.h"

void kp_command_compare(int argc, char **argv, kp_error *error)
{
    kp_parser parser = {
        .usage = "compare BASE NEW [OPTION]...",
        .about =
            "Exits 1 if a row of NEW is slower than in BASE (its fastest round by the\n"
            "threshold, or most rounds by far), costlier on ptx, markedly less accurate, broken\n"
            "or missing. run --baseline does the same, and measures a suspect row again.\n",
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
