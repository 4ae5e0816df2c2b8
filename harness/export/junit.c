/* JUnit XML: a test a row, under the row's unique name. */
#include "harness/export/export.h"
#include "harness/format/html.h"
#include "harness/results/impossible.h"
#include "harness/results/keys.h"

#include <math.h>
#include <stdlib.h>

static void open_suite(FILE *stream, size_t tests, size_t failures, size_t skipped)
{
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n"
            "<testsuite name=\"kernproof\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" "
            "skipped=\"%zu\">\n",
            tests, failures, tests, failures, skipped);
}

static void close_suite(FILE *stream)
{
    fputs("</testsuite>\n</testsuites>\n", stream);
}

typedef enum { PASSED, FAILED, SKIPPED } test_state;

/* Some readers show a failure's message and others its content, so both say it all. */
static void put_test(FILE *stream, const char *group, const char *name, const kp_row *row,
                     test_state state, const char *message)
{
    const cJSON *failure = row ? kp_json_get(row->json, "failure") : NULL;
    kp_html(stream, "<testcase classname=\"%s\" name=\"%s\"", group, name);
    fprintf(stream, " time=\"%.9f\">", row && row->timed ? row->median_us / 1e6 : 0);
    if (state == FAILED)
        kp_html(stream, "<failure message=\"%s\">%s\n%s</failure>", message, message,
                kp_json_text(failure, "replay", ""));
    else if (state == SKIPPED)
        kp_html(stream, "<skipped message=\"%s\"/>", message);
    else
        kp_html(stream, "<system-out>%s</system-out>", message);
    fputs("</testcase>\n", stream);
}

static test_state state_of_row(const kp_row *row)
{
    return kp_verdict_is_bad(row->verdict) ? FAILED : row->verdict == KP_SKIP ? SKIPPED : PASSED;
}

void kp_results_junit(FILE *stream, const kp_results *results)
{
    const size_t interrupted = !results->complete;
    size_t counts[] = {[PASSED] = 0, [FAILED] = interrupted, [SKIPPED] = 0};
    for (size_t i = 0; i < results->row_count; i++)
        counts[state_of_row(&results->rows[i])]++;
    open_suite(stream, results->row_count + interrupted, counts[FAILED], counts[SKIPPED]);
    if (interrupted)
        put_test(stream, "kernproof", "complete", NULL, FAILED, "the run was interrupted");
    for (const kp_row *row = results->rows; row < results->rows + results->row_count; row++) {
        char *name = kp_row_name(row);
        const char *reason = row->impossible ? KP_IMPOSSIBLE_TIME : row->reason;
        char *message =
            kp_format("%s%s%s", kp_verdict_name(row->verdict), *reason ? ": " : "", reason);
        put_test(stream, row->op, name, row, state_of_row(row), message);
        free(message);
        free(name);
    }
    close_suite(stream);
}

/* A row that the gate neither fails nor vouches for is skipped. */
static test_state state_of_change(const kp_change *change)
{
    if (change->fails)
        return FAILED;
    const bool judged =
        change->after && state_of_row(change->after) == PASSED && change->outcome != KP_NOISY;
    return judged ? PASSED : SKIPPED;
}

void kp_comparison_junit(FILE *stream, const kp_comparison *comparison)
{
    const kp_change *end = comparison->changes + comparison->count;
    size_t skipped = 0;
    for (const kp_change *c = comparison->changes; c < end; c++)
        skipped += state_of_change(c) == SKIPPED;
    open_suite(stream, comparison->count, comparison->failures, skipped);
    for (const kp_change *c = comparison->changes; c < end; c++) {
        char *message = kp_format("%s", kp_change_label(comparison, c).text);
        if (isfinite(c->percent))
            kp_append(&message, "; was %.1f us, now %.1f us (%+.1f%%)", c->before_us, c->after_us,
                      c->percent);
        if (*c->detail)
            kp_append(&message, "; %s", c->detail);
        put_test(stream, c->row->op, c->name, c->after, state_of_change(c), message);
        free(message);
    }
    close_suite(stream);
}
