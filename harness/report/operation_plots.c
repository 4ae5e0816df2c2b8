/* The plots of one operation. A case has a line of its own, so any mix of parameters stays legible.
 */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/results/impossible.h"
#include "harness/support/memory.h"
#include "harness/support/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINES = 60, MAX_POINTS = 400, MAX_BRIEF_PLOTS = 10 };

static double time_figure(const kp_row *row, const char *name)
{
    return kp_json_number(kp_json_get(row->json, "time"), name);
}

static void add_chart(kp_page *page, kp_chart *chart, const char *title, const char *note, bool cut)
{
    char *whole =
        kp_format("%s%s", note, cut ? " Only the first cases fit; the table has all." : "");
    kp_page_chart(page, chart, title, whole);
    free(whole);
}

static void add_case_line(kp_chart *chart, const kp_outline_op *op, const kp_case_rows *group)
{
    const bool times = chart->x.kind == KP_AXIS_TIME;
    const double y = (double)chart->y.names.count;
    const kp_row *last = NULL;
    for (size_t i = 0; i < group->count && i < MAX_LINES; i++) {
        const kp_row *row = &group->rows[i];
        const double scale = times ? 1 : row->share * row->median_us;
        const kp_chart_item item = {.x = times ? row->median_us : row->share,
                                    .y = y,
                                    .low = times ? row->low_us : scale / row->high_us,
                                    .high = times ? row->high_us : scale / row->low_us};
        if (kp_chart_row(chart, op, row, item))
            last = row;
    }
    if (!last)
        return;
    if (times)
        kp_chart_add(chart, (kp_chart_item){KP_MARK_TICK, KP_GREY,
                                            .x = time_figure(last, "floor_us"), .y = y});
    kp_strings_take(&chart->y.names, kp_case_label(op, last, NULL));
}

static void plot_cases(kp_page *page, const kp_outline_op *op, kp_axis_kind kind)
{
    kp_chart chart = {.x = {kind}, .y = {KP_AXIS_NAMES}};
    size_t done = 0;
    while (done < op->case_count && chart.y.names.count < MAX_LINES)
        add_case_line(&chart, op, op->cases[done++]);
    if (kind == KP_AXIS_TIME) {
        kp_chart_key(&chart, KP_MARK_TICK, KP_GREY, "the roofline time");
        add_chart(page, &chart, "Time per variant.",
                  "Medians with their 95% intervals, which a mark often hides.",
                  done < op->case_count);
        return;
    }
    if (chart.count)
        kp_chart_add(&chart, (kp_chart_item){KP_MARK_UPRIGHT, KP_GREY, .x = 1});
    add_chart(page, &chart, "Share of the roofline.",
              "The least time that this GPU's measured peak rates allow, over the time taken.",
              done < op->case_count);
}

static kp_series_point throughput_of(const kp_outline_op *op, const kp_row *row)
{
    char *series = kp_format("%s\n%s", row->variant, row->cache);
    const cJSON *param = NULL;
    cJSON_ArrayForEach (param, row->params) {
        char *value = kp_json_scalar_text(param);
        if (!kp_param_has_role(op, param->string, "size"))
            kp_append(&series, "\n%s", value);
        free(value);
    }
    const double gb_s = time_figure(row, "gb_s");
    return (kp_series_point){row, 1e3 * gb_s * row->median_us, gb_s, series};
}

static void plot_throughput(kp_page *page, const kp_outline_op *op, double peak)
{
    kp_series_point *points = kp_alloc(MAX_POINTS, sizeof *points);
    size_t count = 0;
    for (size_t i = 0; i < op->row_count && count < MAX_POINTS; i++)
        if (time_figure(op->rows[i], "gb_s") > 0)
            points[count++] = throughput_of(op, op->rows[i]);
    kp_chart chart = {.x = {KP_AXIS_BYTES, "least bytes moved"}, .y = {KP_AXIS_AMOUNT, "GB/s"}};
    kp_chart_series(&chart, op, points, count);
    free(points);

    if (count && kp_chart_add(&chart, (kp_chart_item){KP_MARK_LEVEL, KP_GREY, .y = peak}))
        kp_chart_key(&chart, KP_MARK_LEVEL, KP_GREY, "measured bandwidth");
    add_chart(page, &chart, "Throughput against size.",
              "A line joins cases that differ only in size.", count == MAX_POINTS);
}

static bool same_error_line(const kp_row *a, const kp_row *b)
{
    return a->verdict == b->verdict && strcmp(a->variant, b->variant) == 0 &&
           strcmp(kp_row_dtype(a), kp_row_dtype(b)) == 0;
}

/* One mark for all the rows that have the variant, dtype and verdict of `first`. */
static void add_error_range(kp_chart *chart, const kp_outline_op *op, const kp_row *first)
{
    double *errors = kp_alloc(op->row_count, sizeof *errors);
    size_t count = 0;
    kp_chart_item item = {.low = (double)INFINITY};
    for (size_t i = 0; i < op->row_count; i++)
        if (op->rows[i]->total_rel_l2 > 0 && same_error_line(op->rows[i], first)) {
            errors[count++] = op->rows[i]->total_rel_l2;
            item.low = fmin(item.low, op->rows[i]->total_rel_l2);
            item.high = fmax(item.high, op->rows[i]->total_rel_l2);
        }
    char *name = kp_format("%s %s", first->variant, kp_row_dtype(first));
    kp_strings_add_once(&chart->y.names, name);
    item.x = kp_estimate_median(errors, count).median;
    item.y = (double)kp_strings_find(&chart->y.names, name);
    item.text = kp_format("%s: %s in %zu case%s, total error %s to %s", name,
                          kp_verdict_words(first->verdict), count, kp_plural(count),
                          kp_show_error(item.low).text, kp_show_error(item.high).text);
    kp_chart_row(chart, op, first, item);
    free(name);
    free(errors);
}

static int by_dtype_and_variant(const void *a, const void *b)
{
    const kp_row *x = *(const kp_row *const *)a;
    const kp_row *y = *(const kp_row *const *)b;
    int order = strcmp(kp_row_dtype(y), kp_row_dtype(x));
    order = order ? order : strcmp(x->variant, y->variant);
    return order ? order : (int)x->verdict - (int)y->verdict;
}

static void plot_errors(kp_page *page, const kp_outline_op *op)
{
    const kp_row **rows = kp_alloc(op->row_count, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < op->row_count; i++)
        if (op->rows[i]->total_rel_l2 > 0)
            rows[count++] = op->rows[i];
    qsort(rows, count, sizeof *rows, by_dtype_and_variant);
    kp_chart chart = {.x = {KP_AXIS_RATIO, "total relative L2 error"}, .y = {KP_AXIS_NAMES}};
    for (size_t i = 0; i < count && chart.y.names.count < MAX_LINES; i++)
        if (i == 0 || !same_error_line(rows[i], rows[i - 1]))
            add_error_range(&chart, op, rows[i]);
    add_chart(page, &chart, "Error per variant and dtype.",
              "The median and the range over the cases; exact outputs are left out.",
              chart.y.names.count == MAX_LINES);
    free(rows);
}

static void plot_error_against_time(kp_page *page, const kp_outline_op *op)
{
    kp_chart chart = {.x = {KP_AXIS_TIME, "time"}, .y = {KP_AXIS_RATIO, "total relative L2 error"}};
    kp_series_point *points = kp_alloc(MAX_POINTS, sizeof *points);
    size_t count = 0;
    for (size_t i = 0; i < op->row_count && count < MAX_POINTS; i++) {
        const kp_row *row = op->rows[i];
        if (row->timed && row->total_rel_l2 > 0)
            points[count++] = (kp_series_point){row, row->median_us, row->total_rel_l2, NULL};
    }
    kp_chart_series(&chart, op, points, count);
    free(points);
    add_chart(page, &chart, "Error against time.", "Down and to the left is better.",
              chart.count == MAX_POINTS);
}

static bool is_in_overview(const kp_machine *machine, const kp_outline_op *op)
{
    const kp_overview overview = kp_overview_of(&machine->outline);
    bool found = false;
    for (size_t i = 0; i < overview.count && i < MAX_BRIEF_PLOTS; i++)
        found = found || overview.lines[i].op == op;
    free(overview.lines);
    return found;
}

void kp_plot_operation(kp_page *page, const kp_machine *machine, const kp_outline_op *op)
{
    if (!page->brief || is_in_overview(machine, op))
        plot_cases(page, op, KP_AXIS_TIME);
    if (page->brief && !op->has_plugin)
        return;
    plot_cases(page, op, KP_AXIS_SHARE);
    plot_throughput(page, op, kp_peak_gb_s(machine->latest.environment));
    plot_errors(page, op);
    plot_error_against_time(page, op);
}
