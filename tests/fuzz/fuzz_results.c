/* A results file, through everything that reads one. */
#include "harness/compare/compare.h"
#include "harness/export/export.h"
#include "harness/pick/pick.h"
#include "harness/report/report.h"
#include "harness/results/merge.h"
#include "tests/fuzz/fuzz.h"

static void use(const kp_results *results, FILE *sink)
{
    kp_results_markdown(sink, results);
    kp_results_junit(sink, results);
    kp_results_csv(sink, results);
    kp_results_benchmark(sink, results);

    kp_error error = {0};
    kp_comparison comparison;
    if (fuzz_checked(
            kp_compare(&comparison, results, "a", results, "b", &(kp_gate){.threshold = 3}, &error),
            &error))
        kp_comparison_markdown(sink, &comparison);
    kp_comparison_free(&comparison);

    const kp_results twice[] = {*results, *results};
    kp_results merged;
    size_t replaced = 0;
    fuzz_checked(
        kp_merge(&merged, &replaced, twice, &(kp_strings){(char *[]){"a", "b"}, 2}, &error),
        &error);
    kp_results_free(&merged);

    cJSON *picks = NULL;
    const kp_constraints constraints = {.max_error = HUGE_VAL, .max_workspace = HUGE_VAL};
    if (fuzz_checked(kp_make_picks(results, 1, &constraints, &picks, &error), &error))
        kp_print_picks(sink, picks);
    cJSON_Delete(picks);

    /* Into the working folder, and without starting gnuplot each time. */
    setenv("PATH", "/nonexistent", 1);
    fuzz_checked(kp_write_report(twice, 1 + results->row_count % 2, ".", &error), &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *sink;
    sink = sink ? sink : fopen("/dev/null", "w");
    kp_results results;
    kp_error error = {0};
    if (fuzz_checked(kp_results_load(&results, fuzz_file(data, size), &error), &error))
        use(&results, sink);
    kp_results_free(&results);
    return 0;
}
