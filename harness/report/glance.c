/* What the first screen holds besides the verdict: the overview, the index, and the roofline plot.
 */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/results/impossible.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINES_SHOWN = 40 };
static const double LEFT_EDGE = 1.0 / 64;

static void write_line(FILE *out, const kp_machine *machine, const kp_overview_line *line)
{
    const kp_row *row = line->row;
    kp_html(out, "<tr class=\"first%s\"><td><b>%s</b></td>", line->variant ? " own" : "",
            line->title);
    kp_write_op_cell(out, machine, line->op);
    kp_html(out, "<td>%s ", row ? row->variant : line->variant);
    if (line->variant)
        kp_write_tally(out, line->verdicts);
    else
        kp_write_verdict(out, KP_PASS);
    fputs("</td>", out);
    if (row) {
        char *label = kp_case_label(line->op, row, NULL);
        char *standing = kp_standing(line);
        kp_html(out, "<td class=\"n\">%s</td>", kp_show_factor(row->speed_up).text);
        kp_write_share_cell(out, row);
        kp_html(out, "<td class=\"n\">%s</td><td><small>%s</small> %s</td>",
                kp_show_time(row->median_us).text, label, standing);
        free(standing);
        free(label);
    } else if (kp_machine_is_timed(machine)) {
        fputs("<td colspan=\"4\"><small>not timed</small></td>", out);
    }
    fputs("</tr>\n", out);
}

void kp_write_overview(FILE *out, const kp_machine *machine)
{
    const kp_overview overview = kp_overview_of(&machine->outline);
    if (overview.count) {
        fputs("<div class=\"overview\">", out);
        kp_table_open(
            out,
            kp_machine_is_timed(machine)
                ? "Family or plugin|Operation|Variant|>Speed-up|Share of the roofline|>Time|Case"
                : "Plugin|Operation|Variant");
        for (size_t i = 0; i < overview.count && i < LINES_SHOWN; i++)
            write_line(out, machine, &overview.lines[i]);
        kp_table_close(out);
        fputs("</div>\n", out);
    }
    free(overview.lines);
}

void kp_write_index(FILE *out, const kp_machine *machine)
{
    const kp_outline *outline = &machine->outline;
    kp_html(out, "<nav><h3>Index <small>%s</small></h3><p>", machine->name);
    for (size_t i = 0; i < outline->count; i++) {
        const kp_outline_op *op = &outline->ops[i];
        const size_t bad =
            op->verdicts[KP_FAIL] + op->verdicts[KP_CRASH] + op->verdicts[KP_TIMEOUT];
        if (i == 0 || strcmp(op->family, op[-1].family) != 0)
            kp_html(out, i ? "</span> <span><b>%s</b>" : "<span><b>%s</b>", op->family);
        kp_html(out, " <a href=\"#op-%zu-%zu\" class=\"%s\">%s</a>", machine->index, i,
                bad ? "worse" : "", op->name);
    }
    fputs(outline->count ? "</span></p></nav>\n" : "</p></nav>\n", out);
}

/* Operations differ in what they compute, so both axes are scaled by the unit that limits each: the
 * ridge is at 1, and so is the roof. */
static void add_point(kp_chart *chart, double bandwidth, const kp_outline_op *op, const kp_row *row,
                      kp_strings *series, const char *name, kp_mark mark)
{
    kp_strings_add_once(series, name);
    const cJSON *time = kp_json_get(row->json, "time");
    const double memory_share = kp_json_number(time, "gb_s") / bandwidth;
    const bool by_memory = strcmp(kp_json_text(time, "limit", ""), "bandwidth") == 0;
    const double intensity =
        by_memory ? kp_json_number(time, "compute_us") / kp_json_number(time, "floor_us")
                  : row->share / memory_share;
    const double x = fmax(intensity, LEFT_EDGE);
    char *label = kp_case_label(op, row, NULL);
    const kp_chart_item item = {
        mark, kp_series_colour((size_t)kp_strings_find(series, name)), x, row->share * fmin(x, 1),
        .text = kp_format("%s/%s, %s: %s of the roofline, by %s", op->name, row->variant, label,
                          kp_show_share(row->share).text, kp_json_text(time, "limit", ""))};
    free(label);
    if (kp_chart_add(chart, item))
        kp_chart_key(chart, mark, item.colour, name);
}

void kp_plot_roofline(kp_page *page, const kp_machine *machine, kp_strings *series)
{
    const double bandwidth = kp_peak_gb_s(machine->latest.environment);
    kp_chart chart = {.x = {KP_AXIS_RATIO, "arithmetic intensity, over that of the ridge point"},
                      .y = {KP_AXIS_RATIO, "share of the peak rate"}};
    const kp_overview overview = kp_overview_of(&machine->outline);
    for (const kp_overview_line *line = overview.lines; line < overview.lines + overview.count;
         line++) {
        if (line->variant && line->row)
            add_point(&chart, bandwidth, line->op, line->row, series, line->title, KP_MARK_DIAMOND);
    }
    for (size_t i = 0; i < machine->outline.count; i++) {
        const kp_outline_op *op = &machine->outline.ops[i];
        const kp_row *row = kp_typical_fastest(op);
        if (row && !kp_json_get(row->json, "plugin"))
            add_point(&chart, bandwidth, op, row, series, op->family, KP_MARK_DOT);
    }
    double right = 4;
    for (size_t i = 0; i < chart.count; i++)
        right = fmax(right, chart.items[i].x);
    const double corners[][2] = {{LEFT_EDGE, LEFT_EDGE}, {1, 1}, {right, 1}};
    for (size_t i = 0; chart.count && i < 3; i++)
        kp_chart_add(&chart, (kp_chart_item){KP_MARK_NONE, KP_GREY, corners[i][0], corners[i][1],
                                             .joined = i > 0});
    char *title = kp_format("Roofline of %s.", machine->name);
    kp_page_chart(
        page, &chart, title,
        "Each operation's fastest variant at its usual case. The peak is that of the unit which "
        "limits it; one that does no arithmetic stands at the left edge.");
    free(title);
    free(overview.lines);
}
