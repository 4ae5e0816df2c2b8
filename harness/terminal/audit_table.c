#include "harness/terminal/audit_table.h"

#include "harness/summary/dtype_lines.h"
#include "harness/terminal/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const cJSON *audit_of(const kp_row *row)
{
    return kp_json_get(row->json, "audit");
}

/* The column that the row goes in: without a dtype, the first. */
static const char *dtype_of(const kp_row *row)
{
    return kp_json_text(row->params, "dtype", "f32");
}

/* Whether the row is the first audited one of its variant; with `dtype`, in its dtype too. */
static bool is_first(const kp_results *results, const kp_row *row, bool dtype)
{
    for (const kp_row *earlier = row;
         earlier-- > results->rows && strcmp(earlier->op, row->op) == 0;)
        if (audit_of(earlier) && strcmp(earlier->variant, row->variant) == 0 &&
            (!dtype || strcmp(dtype_of(earlier), dtype_of(row)) == 0))
            return false;
    return audit_of(row) != NULL;
}

static bool belongs(const kp_row *row, const kp_row *first, const char *dtype)
{
    return audit_of(row) && strcmp(row->op, first->op) == 0 &&
           strcmp(row->variant, first->variant) == 0 && strcmp(dtype_of(row), dtype) == 0;
}

/* The row that stands for a variant: the slowest, among those in its last dtype, so that the others
 * have a row like it. Where nothing was timed it is the last of the first case, whose inputs are
 * ordinary. */
static const kp_row *typical_row(const kp_results *results, const kp_row *first)
{
    const kp_row *typical = NULL;
    for (size_t d = KP_LINE_DTYPES; !typical && d-- > 0;)
        for (const kp_row *row = first; row < results->rows + results->row_count; row++)
            if (belongs(row, first, kp_line_dtypes[d]) &&
                (row->timed ? !typical || !(row->median_us <= typical->median_us)
                            : strcmp(row->case_name, first->case_name) == 0))
                typical = row;
    return typical ? typical : first;
}

static bool differs_in_dtype_alone(const kp_row *a, const kp_row *b)
{
    const cJSON *param = NULL;
    cJSON_ArrayForEach (param, a->params)
        if (strcmp(param->string, "dtype") != 0 &&
            !cJSON_Compare(param, kp_json_get(b->params, param->string), true))
            return false;
    return true;
}

/* The error and the time are the typical case's. Overflows and flushes are counted over all. */
static void append_cost(char **text, const kp_results *results, const kp_row *first,
                        const char *dtype)
{
    const kp_row *typical = typical_row(results, first);
    double error = (double)NAN;
    double time = (double)NAN;
    double overflows = (double)NAN;
    double flushed = (double)NAN;
    for (const kp_row *row = first; row < results->rows + results->row_count; row++) {
        if (!belongs(row, first, dtype))
            continue;
        if (differs_in_dtype_alone(row, typical)) {
            error = row->total_rel_l2;
            time = row->median_us;
        }
        overflows = fmax(overflows, 0) + kp_json_number(audit_of(row), "overflows");
        flushed = fmax(flushed, 0) + kp_json_number(audit_of(row), "flushed");
    }
    kp_append(text, " | %7s %8s %8s %7s", kp_cell("%.1e", error).text,
              kp_cell("%.0f", overflows).text, kp_cell("%.0f", flushed).text,
              kp_cell("%.1f", time).text);
}

static void print_costs(FILE *stream, const kp_results *results)
{
    static const char heading[] = "  error overflow  flushed      us";
    kp_print_line(stream, "%-36s | %-33s | %-33s | %s", "What each dtype costs", kp_line_dtypes[0],
                  kp_line_dtypes[1], kp_line_dtypes[2]);
    kp_print_line(stream, "%-36s | %s | %s | %s", "", heading, heading, heading);
    for (const kp_row *row = results->rows; row < results->rows + results->row_count; row++) {
        if (!is_first(results, row, false))
            continue;
        char *name = kp_format("%s/%s", row->op, row->variant);
        char *text = kp_format("%-36s", name);
        for (size_t d = 0; d < KP_LINE_DTYPES; d++)
            append_cost(&text, results, row, kp_line_dtypes[d]);
        kp_print_line(stream, "%s%s", text, *kp_row_dtype(row) ? "" : "  (no dtype)");
        free(text);
        free(name);
    }
}

static double badness(const kp_row *row)
{
    return isnan(row->worst) ? HUGE_VAL : row->worst;
}

/* The share of elements that are rounded correctly: within half an ulp. */
static double nearest_share(const cJSON *audit)
{
    const cJSON *bins = kp_json_get(audit, "ulps");
    double near = 0;
    double all = 0;
    int position = 0;
    const cJSON *bin = NULL;
    cJSON_ArrayForEach (bin, bins) {
        near += position++ < 2 ? bin->valuedouble : 0;
        all += bin->valuedouble;
    }
    return 100 * near / all;
}

static void print_finding(FILE *stream, const kp_row *row)
{
    const cJSON *audit = audit_of(row);
    const cJSON *worst = kp_json_get(audit, "worst");
    const double max_ulps = kp_json_number(audit, "max_ulps");
    char *settings = kp_settings_text(row->json);
    kp_print_line(stream, "%s/%s%s%s: %s%s%s", row->op, row->variant,
                  *kp_row_dtype(row) ? " in " : "", kp_row_dtype(row),
                  kp_verdict_name(row->verdict), row->verdict == KP_KNOWN_DEFECT ? " " : "",
                  kp_json_text(row->json, "defect", ""));
    kp_print_line(stream, "  case %s: %s", row->case_name, settings);
    kp_print_line(
        stream,
        "  worst/bound %.3g, %s correctly rounded, at most %.3g ulps, bias %s ulps, spread %s",
        badness(row), kp_cell("%.1f%%", nearest_share(audit)).text,
        isnan(max_ulps) ? HUGE_VAL : max_ulps,
        kp_cell("%+.3f", kp_json_number(audit, "bias_ulps")).text,
        kp_cell("%.2g of the bound", kp_json_number(audit, "spread")).text);
    if (worst && row->worst != 0)
        kp_print_line(stream, "  %s is %s, not %s%s%s", kp_json_text(worst, "element", ""),
                      kp_json_text(worst, "got", ""), kp_json_text(worst, "true", ""),
                      kp_json_get(worst, "input") ? ", for " : "",
                      kp_json_text(worst, "input", ""));
    free(settings);
}

/* The worst row, and the first row of each other known defect. */
static void print_variant(FILE *stream, const kp_results *results, const kp_row *first,
                          bool verbose)
{
    const kp_row *worst = first;
    const kp_row *end = results->rows + results->row_count;
    for (const kp_row *row = first; row < end; row++)
        if (belongs(row, first, dtype_of(first)) && badness(row) > badness(worst))
            worst = row;
    kp_strings shown = {0};
    kp_strings_add(&shown, "");
    kp_strings_add(&shown, kp_json_text(worst->json, "defect", ""));
    for (const kp_row *row = first; row < end; row++) {
        const char *defect = kp_json_text(row->json, "defect", "");
        if (!belongs(row, first, dtype_of(first)) ||
            !(verbose || row == worst || kp_strings_find(&shown, defect) < 0))
            continue;
        kp_strings_add(&shown, defect);
        print_finding(stream, row);
    }
    kp_strings_free(&shown);
}

void kp_print_audit(FILE *stream, const kp_results *results, bool verbose)
{
    print_costs(stream, results);
    fputc('\n', stream);
    for (const kp_row *row = results->rows; row < results->rows + results->row_count; row++)
        if (is_first(results, row, true))
            print_variant(stream, results, row, verbose);
}
