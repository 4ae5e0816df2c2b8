/* An audit's plots of one operation: histograms, error against an option or the input, and maps. */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/summary/dtype_lines.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BINS = 16, MAX_COLUMNS = 8, MAX_POINTS = 400, MAX_INPUTS = 4400, MAX_MAP_SIDE = 64 };

static const cJSON *audit_member(const kp_row *row, const char *name)
{
    return row ? kp_json_get(kp_json_get(row->json, "audit"), name) : NULL;
}

typedef struct {
    const char *member, *title, *axis, *bins;
} histogram;

/* Adds up a variant's rows of one dtype. Returns the total, and whether any row was wrong. */
static double sum_bins(const kp_outline_op *op, const histogram *kind, const char *variant,
                       const char *dtype, double *bins, bool *wrong)
{
    double total = 0;
    for (size_t i = 0; i < op->row_count; i++) {
        const kp_row *row = op->rows[i];
        const cJSON *counts = audit_member(row, kind->member);
        if (!counts || strcmp(row->variant, variant) != 0 || strcmp(kp_row_dtype(row), dtype) != 0)
            continue;
        *wrong = *wrong || kp_verdict_is_wrong(row->verdict);
        const cJSON *count = counts->child;
        for (size_t bin = 0; count && bin < MAX_BINS; bin++, count = count->next) {
            bins[bin] += count->valuedouble;
            total += count->valuedouble;
        }
    }
    return total;
}

static void plot_histogram(kp_page *page, const kp_outline_op *op, const histogram *kind,
                           const char *dtype)
{
    kp_chart chart = {.x = {KP_AXIS_NAMES, kind->axis}, .y = {KP_AXIS_RATIO, "share of elements"}};
    kp_strings_split(&chart.x.names, kind->bins, " ");
    const size_t columns = op->variants.count < MAX_COLUMNS ? op->variants.count : MAX_COLUMNS;
    const double thickness = 0.8 / (double)columns;
    for (size_t column = 0; column < columns; column++) {
        const char *variant = op->variants.items[column];
        const uint32_t colour = kp_variant_colour(op, variant);
        double bins[MAX_BINS] = {0};
        bool wrong = false;
        const double total = sum_bins(op, kind, variant, dtype, bins, &wrong);
        if (!(total > 0))
            continue;
        for (size_t bin = 0; bin < chart.x.names.count; bin++)
            kp_chart_add(
                &chart, (kp_chart_item){KP_MARK_COLUMN, colour,
                                        .x = (double)bin - 0.4 + ((double)column + 0.5) * thickness,
                                        .y = bins[bin] / total, .thickness = thickness,
                                        .text = kp_format("%s: %.0f", variant, bins[bin])});
        char *key = kp_format("%s%s", variant, wrong ? " (has wrong output)" : "");
        kp_chart_key(&chart, KP_MARK_COLUMN, colour, key);
        free(key);
    }
    char *title = kp_format("%s%s%s.", kind->title, *dtype ? ", " : "", dtype);
    kp_page_chart(page, &chart, title, "Over all the cases.");
    free(title);
}

static void plot_histograms(kp_page *page, const kp_outline_op *op)
{
    static const histogram kinds[] = {
        {"ulps", "Error in ulps", "ulps, at most", "0 ½ 1 2 4 8 16 32 64 128 256 512 1k 2k 4k >4k"},
        {"of_bound", "Error against the bound", "error / bound, at most",
         "0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1 >1"}};
    kp_strings dtypes = {0};
    for (size_t i = 0; i < op->row_count && dtypes.count < MAX_COLUMNS; i++)
        kp_strings_add_once(&dtypes, kp_row_dtype(op->rows[i]));
    for (size_t i = 0; i < dtypes.count; i++)
        for (size_t kind = 0; kind < KP_COUNT(kinds); kind++)
            plot_histogram(page, op, &kinds[kind], dtypes.items[i]);
    kp_strings_free(&dtypes);
}

/* Draws nothing unless the option takes three or more whole values. */
static void plot_against_option(kp_page *page, const kp_outline_op *op, const char *option)
{
    kp_series_point *points = kp_alloc(MAX_POINTS, sizeof *points);
    kp_strings values = {0};
    size_t count = 0;
    for (size_t i = 0; i < op->row_count && count < MAX_POINTS; i++) {
        const kp_row *row = op->rows[i];
        const double x = kp_json_number(row->params, option);
        if (x != floor(x) || !(row->total_rel_l2 > 0))
            continue;
        char *series = kp_case_label(op, row, option);
        kp_append(&series, "\n%s", row->variant);
        points[count++] = (kp_series_point){row, x, row->total_rel_l2, series};
        kp_strings_add_once(&values, kp_brief_format("%g", x).text);
    }
    kp_chart chart = {.x = {KP_AXIS_NUMBER, option},
                      .y = {KP_AXIS_RATIO, "total relative L2 error"}};
    kp_chart_series(&chart, op, points, count);
    if (values.count < 3)
        kp_chart_free(&chart);
    char *title = kp_format("Error against %s.", option);
    kp_page_chart(page, &chart, title, "A line joins cases that differ in nothing else.");
    free(title);
    kp_strings_free(&values);
    free(points);
}

/* The place of the first input that is not under x. */
static size_t place_of_input(const double *inputs, size_t count, double x)
{
    size_t place = 0;
    while (place < count && inputs[place] < x)
        place++;
    return place;
}

/* The inputs of the line's sweeps, in order, each once. */
static size_t gather_inputs(const kp_dtype_line *line, double *inputs)
{
    size_t count = 0;
    for (size_t i = 0; i < KP_LINE_DTYPES; i++) {
        const cJSON *sweep = audit_member(line->rows[i], "by_input");
        const cJSON *entry = NULL;
        cJSON_ArrayForEach (entry, sweep) {
            const double x = kp_json_number(entry, "input");
            const size_t place = place_of_input(inputs, count, x);
            if (isnan(x) || count == MAX_INPUTS || (place < count && inputs[place] == x))
                continue;
            memmove(inputs + place + 1, inputs + place, (count++ - place) * sizeof *inputs);
            inputs[place] = x;
        }
    }
    return count;
}

static void add_sweep(kp_chart *chart, const kp_row *row, uint32_t colour, const char *member,
                      const double *inputs, size_t count)
{
    const cJSON *sweep = audit_member(row, "by_input");
    if (!sweep)
        return;
    double *errors = kp_alloc(count + 1, sizeof *errors);
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, sweep)
        if (!isnan(kp_json_number(entry, "input")))
            errors[place_of_input(inputs, count, kp_json_number(entry, "input"))] =
                kp_json_number(entry, member);
    bool joined = false;
    for (size_t i = 0; i < count; i++) {
        const bool alone = !joined && !(errors[i + 1] > 0);
        joined = kp_chart_add(chart, (kp_chart_item){alone ? KP_MARK_DOT : KP_MARK_NONE, colour,
                                                     (double)i, errors[i], .joined = joined});
    }
    char *key = kp_format("%s (%s)", kp_row_dtype(row), kp_verdict_words(row->verdict));
    kp_chart_key(chart, KP_MARK_NONE, colour, key);
    free(key);
    free(errors);
}

static void add_row_chart(kp_page *page, kp_chart *chart, const char *title,
                          const kp_outline_op *op, const kp_row *row, const char *omitted)
{
    char *label = kp_case_label(op, row, omitted);
    kp_append(&label, ", by %s", row->variant);
    kp_page_chart(page, chart, title, label);
    free(label);
}

/* A file has six digits of the power, so it may lie just under it. */
static kp_brief power_text(double power)
{
    return power == 0 ? kp_brief_format("0")
                      : kp_brief_format("%s2^%ld", power < 0 ? "-" : "", lround(log2(fabs(power))));
}

static void plot_against_input(kp_page *page, const kp_outline_op *op, const kp_dtype_line *line,
                               bool in_ulps)
{
    double *inputs = kp_alloc(MAX_INPUTS, sizeof *inputs);
    const size_t count = gather_inputs(line, inputs);
    kp_chart chart = {.x = {KP_AXIS_NAMES, "input"},
                      .y = {KP_AXIS_RATIO, in_ulps ? "most ulps" : "worst error / bound"}};
    for (size_t i = 0; i < count; i++)
        kp_strings_add(&chart.x.names, power_text(inputs[i]).text);
    for (size_t i = 0; i < KP_LINE_DTYPES; i++)
        add_sweep(&chart, line->rows[i], kp_series_colour(i), in_ulps ? "ulps" : "worst", inputs,
                  count);
    if (chart.count && !in_ulps) {
        kp_chart_add(&chart, (kp_chart_item){KP_MARK_LEVEL, KP_RED, .y = 1});
        kp_chart_key(&chart, KP_MARK_LEVEL, KP_RED, "the bound");
    }
    add_row_chart(page, &chart,
                  in_ulps ? "Ulps against the input:" : "Error against the input:", op, line->first,
                  "dtype");
    free(inputs);
}

static const struct {
    double most;
    uint32_t colour;
    const char *key;
} shades[] = {{0.001, 0xeef2f6, "to 0.001"}, {0.01, 0xcfe1f2, "0.01"},
              {0.03, 0x9cc5e6, "0.03"},      {0.1, 0x5fa0d4, "0.1"},
              {0.3, 0x2d72b8, "0.3"},        {1, 0x123f7c, "1 × the bound"},
              {0, KP_RED, "over the bound"}};

static uint32_t shade_of(const cJSON *value)
{
    size_t i = 0;
    while (i + 1 < KP_COUNT(shades) && !(cJSON_GetNumberValue(value) <= shades[i].most))
        i++;
    return shades[i].colour;
}

static void plot_map(kp_page *page, const kp_outline_op *op, const kp_row *row)
{
    const cJSON *map = audit_member(row, "map");
    const cJSON *values = kp_json_get(map, "values");
    const int64_t width = kp_json_integer(map, "width", 0);
    const int64_t height = kp_json_integer(map, "height", 0);
    if (width < 1 || width > MAX_MAP_SIDE || height < 1 || height > MAX_MAP_SIDE ||
        cJSON_GetArraySize(values) != width * height)
        return;
    uint32_t *colours = kp_alloc((size_t)(width * height), sizeof *colours);
    size_t used = 0;
    const cJSON *value = NULL;
    cJSON_ArrayForEach (value, values)
        colours[used++] = shade_of(value);

    /* gnuplot wants two cells each way, so a lone row or column is drawn as two halves. */
    const int64_t across = width > 1 ? 1 : 2;
    const int64_t down = height > 1 ? 1 : 2;
    kp_chart chart = {.x = {KP_AXIS_NUMBER, "column of the map"}, .y = {KP_AXIS_NUMBER, "row"}};
    for (int64_t y = 0; y < height * down; y++)
        for (int64_t x = 0; x < width * across; x++)
            kp_chart_add(&chart,
                         (kp_chart_item){KP_MARK_CELL, colours[y / down * width + x / across],
                                         .x = ((double)x + 0.5) / (double)across - 0.5,
                                         .y = ((double)y + 0.5) / (double)down - 0.5});
    for (size_t i = 0; i < KP_COUNT(shades); i++)
        kp_chart_key(&chart, KP_MARK_CELL, shades[i].colour, shades[i].key);
    add_row_chart(page, &chart, "Error map:", op, row, NULL);
    free(colours);
}

void kp_plot_audit(kp_page *page, const kp_outline_op *op)
{
    plot_histograms(page, op);
    const cJSON *param = NULL;
    cJSON_ArrayForEach (param, op->rows[0]->params)
        if (kp_param_has_role(op, param->string, "option"))
            plot_against_option(page, op, param->string);
    size_t count = 0;
    kp_dtype_line *lines = kp_dtype_lines(op, &count);
    for (size_t i = 0; i < count; i++) {
        plot_against_input(page, op, &lines[i], false);
        plot_against_input(page, op, &lines[i], true);
    }
    free(lines);
    for (size_t i = 0; i < op->row_count; i++)
        plot_map(page, op, op->rows[i]);
}
