#include "harness/cli/gate.h"

void kp_add_gate_options(kp_parser *parser, kp_gate *gate)
{
    *gate = (kp_gate){.threshold = KP_DEFAULT_THRESHOLD};
    KP_OPTION(parser, "threshold", "PCT",
              "how much slower a row may get (default 3; across cards 10)",
              .number = &gate->threshold, .max = 1e6);
    KP_OPTION(parser, "accept", "GLOB",
              "let rows of this name be slower, costlier, less accurate or gone",
              .list = &gate->accept);
    KP_OPTION(parser, "allow-missing", NULL, "let rows of the baseline be gone or skipped",
              .flag = &gate->allow_missing);
    KP_OPTION(parser, "across-gpus", NULL, "compare different GPUs or back ends, for information",
              .flag = &gate->across_gpus);
}

void kp_add_export_options(kp_parser *parser, kp_exports *exports)
{
    KP_OPTION(parser, "markdown", "FILE", "write a summary for a pull request",
              .text = &exports->markdown);
    KP_OPTION(parser, "junit", "FILE", "write JUnit XML", .text = &exports->junit);
    KP_OPTION(parser, "csv", "FILE", "write every row as CSV", .text = &exports->csv);
    KP_OPTION(parser, "benchmark", "FILE", "write the times as Google Benchmark's JSON",
              .text = &exports->benchmark);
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
