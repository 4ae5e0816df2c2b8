#include "harness/terminal/table.h"

#include "harness/results/coverage.h"
#include "harness/results/precision.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void kp_print_line(FILE *stream, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    kp_make_printable(text);
    for (size_t length = strlen(text); length && text[length - 1] == ' '; length--)
        text[length - 1] = '\0';
    fprintf(stream, "%s\n", text);
}

kp_brief kp_cell(const char *format, double value)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    return isnan(value) ? kp_brief_format("-") : kp_brief_format(format, value);
#pragma GCC diagnostic pop
}

char *kp_case_title(const cJSON *row)
{
    char *settings = kp_settings_text(row);
    char *title = kp_format("%s %s: %s", kp_json_text(row, "op", ""), kp_json_text(row, "case", ""),
                            settings);
    free(settings);
    return title;
}

static void append_line(char **text, const char *label, char *value)
{
    kp_make_printable(value);
    kp_append(text, "%s%s\n", label, value);
    free(value);
}

char *kp_failure_text(const cJSON *row, const char *replay)
{
    const cJSON *failure = kp_json_get(row, "failure");
    char *title = kp_case_title(row);
    char *text = NULL;
    append_line(&text, "",
                kp_format("%s: %s in %s", kp_json_text(row, "verdict", ""),
                          kp_json_text(row, "variant", ""), title));
    append_line(&text, "  ", kp_format("%s", kp_json_text(row, "reason", "")));
    if (kp_json_get(failure, "element"))
        append_line(&text, "  worst: ",
                    kp_format("%s is %s; the true value is %s, and the bound %s",
                              kp_json_text(failure, "element", ""),
                              kp_json_text(failure, "got", ""), kp_json_text(failure, "true", ""),
                              kp_cell("%.3g", kp_json_number(failure, "bound")).text));
    if (kp_json_get(failure, "smallest"))
        append_line(&text, "  smallest size that fails: ",
                    kp_format("%s", kp_json_text(failure, "smallest", "")));
    append_line(&text, "  replay: ", kp_format("%s", replay));
    free(title);
    return text;
}

static char *knobs_text(const cJSON *owner)
{
    char *text = kp_format("%s", "");
    const cJSON *knobs = kp_json_get(owner, "knobs");
    const cJSON *knob = NULL;
    cJSON_ArrayForEach (knob, knobs)
        kp_append(&text, " %s=%d", knob->string, knob->valueint);
    return text;
}

static char *remarks_on(const kp_row *row, const kp_case_rows *group)
{
    const cJSON *time = kp_json_get(row->json, "time");
    char *text = kp_format("%s", row == group->fastest ? " fastest" : "");
    if (kp_json_get(row->json, "tuning")) {
        char *knobs = knobs_text(row->json);
        kp_append(&text, "%s", knobs);
        free(knobs);
    }
    if (*kp_precision_text(row).text)
        kp_append(&text, " (%s)", kp_precision_text(row).text);
    if (row->verdict == KP_KNOWN_DEFECT)
        kp_append(&text, " (%s)", kp_json_text(row->json, "defect", ""));
    if (row->verdict == KP_SKIP)
        kp_append(&text, " (%s)", row->reason);
    if (kp_json_flag(kp_json_get(row->json, "error"), "weak"))
        kp_append(&text, " (weak check)");
    char *sample = kp_sample_text(row);
    if (sample)
        kp_append(&text, " (%s)", sample);
    free(sample);
    if (row->impossible)
        kp_append(&text, " (impossible: far under the roofline time)");
    if (time && !kp_json_flag(time, "held"))
        kp_append(&text, " (with host gaps)");
    if (kp_json_get(time, "stream"))
        kp_append(&text, " (%s default stream)", kp_json_text(time, "stream", ""));
    if (kp_json_flag(time, "fresh_inputs"))
        kp_append(&text, " (timed on fresh inputs)");
    if (kp_json_number(time, "throttled") > 0)
        kp_append(&text, " (throttled)");
    return text;
}

static void print_details(FILE *stream, const kp_row *row)
{
    const cJSON *kernels = kp_json_get(kp_json_get(row->json, "time"), "kernels");
    const cJSON *tuning = kp_json_get(row->json, "tuning");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, kernels)
        kp_print_line(stream,
                      "      %s: %.0f x %.0f threads, %.0f registers, %.0f B spilled, %.0f B "
                      "shared, %.0f%% occupancy",
                      kp_json_text(item, "name", ""), kp_json_number(item, "blocks"),
                      kp_json_number(item, "threads"), kp_json_number(item, "registers"),
                      kp_json_number(item, "spill_bytes"), kp_json_number(item, "shared_bytes"),
                      100 * kp_json_number(item, "occupancy"));
    cJSON_ArrayForEach (item, tuning) {
        char *knobs = knobs_text(item);
        kp_print_line(stream, "      tried%s: %s, %s", knobs, kp_json_text(item, "verdict", ""),
                      kp_cell("%.1f us", kp_json_number(item, "median_us")).text);
        free(knobs);
    }
}

/* JSON has no infinity: a row that was judged and has no worst error has an infinite one. */
static double worst_of(const kp_row *row)
{
    return isnan(row->worst) && kp_json_get(row->json, "error") ? HUGE_VAL : row->worst;
}

static void print_row(FILE *stream, const kp_row *row, const kp_case_rows *group, int width,
                      bool timed)
{
    char *times = kp_format("%s", "");
    if (timed) {
        const bool in_l2 =
            isnan(row->share) && kp_json_flag(kp_json_get(row->json, "time"), "fits_l2");
        kp_append(&times, " %11s %8s %9s %9s", kp_cell("%.1f", row->median_us).text,
                  kp_cell("+-%.1f%%", 50 * (row->high_us - row->low_us) / row->median_us).text,
                  kp_cell("%.2fx", row->speed_up).text,
                  in_l2 ? "in L2" : kp_cell("%.0f%%", 100 * row->share).text);
    }
    char *remarks = remarks_on(row, group);
    kp_print_line(stream, "  %-*s %-12s %11s %11s%s %s", width, row->variant,
                  kp_verdict_name(row->verdict), kp_cell("%.3g", worst_of(row)).text,
                  kp_cell("%.1e", row->total_rel_l2).text, times, remarks);
    free(remarks);
    free(times);
}

static bool any_timed(const kp_results *results)
{
    for (size_t i = 0; i < results->row_count; i++)
        if (results->rows[i].timed)
            return true;
    return false;
}

static int widest(const kp_results *results, bool ops)
{
    size_t width = strlen(ops ? "operation" : "variant");
    for (size_t i = 0; i < results->row_count; i++) {
        const size_t length = strlen(ops ? results->rows[i].op : results->rows[i].variant);
        width = length > width ? length : width;
    }
    return (int)width;
}

void kp_print_cases(FILE *stream, const kp_results *results, bool verbose)
{
    const int width = widest(results, false);
    const bool timed = any_timed(results);
    const char *last_op = NULL;
    for (const kp_case_rows *group = results->cases; group < results->cases + results->case_count;
         group++) {
        bool titled = false;
        for (const kp_row *row = group->rows; row < group->rows + group->count; row++) {
            if (row->verdict == KP_SKIP && !verbose)
                continue;
            if (!last_op || strcmp(last_op, row->op) != 0) {
                fputs(last_op ? "\n" : "", stream);
                kp_print_line(stream, "  %-*s %-12s %11s %11s%s", width, "variant", "verdict",
                              "worst/bound", "total error",
                              timed ? "   median us interval  speed-up  roofline" : "");
            }
            last_op = row->op;
            if (!titled) {
                char *title = kp_case_title(row->json);
                kp_print_line(stream, "%s", title);
                free(title);
            }
            titled = true;
            print_row(stream, row, group, width, timed);
            if (verbose)
                print_details(stream, row);
        }
    }
}

static bool same_variant(const kp_row *a, const kp_row *b)
{
    return strcmp(a->op, b->op) == 0 && strcmp(a->variant, b->variant) == 0;
}

void kp_print_variants(FILE *stream, const kp_results *results)
{
    const int op_width = widest(results, true);
    const int width = widest(results, false);
    const kp_row *rows = results->rows;
    bool *counted = kp_alloc(results->row_count, sizeof *counted);
    kp_print_line(stream, "%-*s  %-*s  %11s  %s", op_width, "operation", width, "variant",
                  "worst/bound", "rows");
    for (size_t first = 0; first < results->row_count; first++) {
        if (counted[first])
            continue;
        size_t counts[KP_VERDICT_COUNT] = {0};
        size_t weak = 0;
        size_t sampled = 0;
        double least_share = 1;
        double worst = (double)NAN;
        for (size_t i = first; i < results->row_count; i++) {
            if (counted[i] || !same_variant(&rows[i], &rows[first]))
                continue;
            counted[i] = true;
            counts[rows[i].verdict]++;
            weak += kp_json_flag(kp_json_get(rows[i].json, "error"), "weak");
            sampled += kp_sampled_share(&rows[i]) < 1;
            least_share = fmin(least_share, kp_sampled_share(&rows[i]));
            if (rows[i].verdict == KP_PASS || rows[i].verdict == KP_FAIL)
                worst = fmax(worst, worst_of(&rows[i]));
        }
        char *text = kp_verdicts_text(counts);
        if (*kp_precision_text(&rows[first]).text)
            kp_append(&text, " (%s)", kp_precision_text(&rows[first]).text);
        if (weak)
            kp_append(&text, " (%zu weakly checked)", weak);
        if (sampled)
            kp_append(&text, " (%zu sampled, down to %.2g%%)", sampled, 100 * least_share);
        kp_print_line(stream, "%-*s  %-*s  %11s  %s", op_width, rows[first].op, width,
                      rows[first].variant, kp_cell("%.3g", worst).text, text);
        free(text);
    }
    free(counted);
}

/* Once for a case, as its variants share their bounds. */
static void add_weak_cases(kp_strings *remarks, const kp_results *results)
{
    enum { MOST_SHOWN = 10 };
    size_t count = 0;
    for (const kp_case_rows *group = results->cases; group < results->cases + results->case_count;
         group++) {
        char *weakness = NULL;
        for (size_t i = 0; i < group->count && !weakness; i++)
            weakness = kp_weakness_text(&group->rows[i]);
        if (weakness && count++ < MOST_SHOWN) {
            char *title = kp_case_title(group->rows->json);
            kp_strings_take(remarks, kp_format("weak: %s: %s", title, weakness));
            free(title);
        }
        free(weakness);
    }
    if (count > MOST_SHOWN)
        kp_strings_take(remarks, kp_format("weak: %zu more in the report", count - MOST_SHOWN));
}

void kp_print_remarks(FILE *stream, const kp_results *results)
{
    kp_strings remarks = {0};
    kp_strings noted = {0};
    for (const kp_row *row = results->rows; row < results->rows + results->row_count; row++) {
        /* A note names threads, which differ from case to case: a variant's first will do. */
        const char *note = kp_json_text(row->json, "note", NULL);
        char *variant = kp_format("%s/%s", row->op, row->variant);
        if (note && kp_strings_find(&noted, variant) < 0) {
            kp_strings_add(&noted, variant);
            kp_strings_take(&remarks, kp_format("note: %s: %s", variant, note));
        }
        free(variant);
        if (row->verdict != KP_SKIP && row->verdict != KP_KNOWN_DEFECT)
            continue;
        char *remark = kp_format("%s: %s/%s: %s", kp_verdict_name(row->verdict), row->op,
                                 row->variant, row->reason);
        if (kp_strings_find(&remarks, remark) < 0)
            kp_strings_add(&remarks, remark);
        free(remark);
    }
    add_weak_cases(&remarks, results);
    kp_json_strings(results->environment, "notes", &remarks);
    fputs(remarks.count ? "\n" : "", stream);
    for (size_t i = 0; i < remarks.count; i++)
        kp_print_line(stream, "%s", remarks.items[i]);
    kp_strings_free(&remarks);
    kp_strings_free(&noted);
}

void kp_print_totals(FILE *stream, const kp_results *results)
{
    const char *backend = kp_json_text(results->environment, "backend", "");
    const bool emulated = strcmp(backend, "emu") == 0;
    char *counts = kp_verdicts_text(results->verdicts);
    if (kp_hazard_rows(results))
        kp_append(&counts, " (%zu for a race or another hazard)", kp_hazard_rows(results));
    fputc('\n', stream);
    kp_print_line(stream, "%zu %s on %s: %s.%s%s", results->row_count,
                  results->row_count == 1 ? "row" : "rows",
                  kp_json_text(results->environment, "gpu", backend), counts,
                  emulated || strcmp(backend, "ptx") == 0
                      ? " Nothing was timed: the kernels ran on the CPU."
                      : "",
                  results->complete ? "" : " The run is incomplete.");
    if (emulated)
        kp_print_line(stream, "emu cannot see a missing atomic, or a race or stray read that "
                              "changes no value: --backend ptx can.");
    free(counts);
}
