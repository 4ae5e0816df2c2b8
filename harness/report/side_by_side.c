/* Several GPUs side by side: the fastest passing variant of each case that two or more have timed.
 */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/support/memory.h"

#include <stdlib.h>

enum { OPEN_CASES = 400, MAX_LINES = 60 };

typedef struct {
    const kp_machine **gpus;
    size_t count;
    const kp_row **fastest; /* on each GPU, for the case in hand; or null */
} comparison;

/* Whether the case is shared, and `first` is the first GPU that has it: so each is listed once. */
static bool take_case(const comparison *c, size_t first, const kp_case_rows *group)
{
    size_t found = 0;
    for (size_t i = 0; group->fastest && i < c->count; i++) {
        c->fastest[i] = i == first ? group->fastest : kp_fastest_like(c->gpus[i], group->rows);
        if (c->fastest[i] && i < first)
            return false;
        found += c->fastest[i] != NULL;
    }
    return found > 1;
}

static void write_line(FILE *out, const comparison *c, size_t first, const kp_outline_op *op)
{
    fputs("<tr class=\"first\">", out);
    const kp_row *base = c->fastest[0];
    kp_write_op_cell(out, c->gpus[first], op);
    kp_write_case_cell(out, op, c->fastest[first], NULL);
    for (size_t i = 0; i < c->count; i++) {
        const kp_row *row = c->fastest[i];
        if (!row) {
            kp_html(out, "<td class=\"edge\" colspan=\"%zu\">–</td>", (size_t)(i ? 4 : 3));
            continue;
        }
        fputs("<td class=\"edge\">", out);
        kp_write_verdict(out, row->verdict);
        kp_html(out, " %s</td><td class=\"n\">%s</td><td class=\"n\">%s</td>", row->variant,
                kp_show_time(row->median_us).text, kp_show_share(row->share).text);
        if (i > 0)
            kp_html(out, "<td class=\"n\">%s</td>",
                    base ? kp_show_factor(base->median_us / row->median_us).text : "–");
    }
    fputs("</tr>\n", out);
}

static void chart_line(kp_chart *chart, const comparison *c, size_t first, const kp_outline_op *op)
{
    for (size_t i = first; i < c->count; i++) {
        const kp_row *row = c->fastest[i];
        if (!row)
            continue;
        const kp_chart_item item = {
            .mark = (kp_mark)(i % KP_MARK_RING),
            .colour = kp_series_colour(i),
            .x = row->median_us,
            .y = (double)chart->y.names.count,
            .low = row->low_us,
            .high = row->high_us,
            .text = kp_format("%s: pass, %s", row->variant, kp_show_time(row->median_us).text)};
        kp_chart_add(chart, item);
        kp_chart_key(chart, item.mark, item.colour, c->gpus[i]->name);
    }
    kp_strings_take(&chart->y.names, kp_case_label(op, c->fastest[first], NULL));
}

/* Writes the table's lines to `lines` and the plots to the page. Returns the number of lines. */
static size_t compare_op(kp_page *page, FILE *lines, const comparison *c, size_t first,
                         const kp_outline_op *op)
{
    kp_chart chart = {.x = {KP_AXIS_TIME}, .y = {KP_AXIS_NAMES}};
    size_t count = 0;
    for (size_t i = 0; i < op->case_count; i++)
        if (take_case(c, first, op->cases[i])) {
            write_line(lines, c, first, op);
            if (count++ < MAX_LINES && !page->brief)
                chart_line(&chart, c, first, op);
        }
    kp_page_chart(page, &chart, op->name,
                  count > MAX_LINES ? "fastest passing variant, in the first cases"
                                    : "fastest passing variant");
    return count;
}

static void write_table(FILE *out, const comparison *c, const char *lines, size_t count)
{
    kp_fold_open(out, count <= OPEN_CASES, "Cases that the GPUs share", count);
    fputs("<div class=\"table\"><table><thead><tr><th colspan=\"2\"></th>", out);
    for (size_t i = 0; i < c->count; i++)
        kp_html(out, "<th class=\"edge\" colspan=\"%zu\">%s</th>", (size_t)(i ? 4 : 3),
                c->gpus[i]->name);
    fputs("</tr><tr><th>Operation</th><th>Case</th>", out);
    for (size_t i = 0; i < c->count; i++)
        fprintf(out,
                "<th class=\"edge\">Fastest</th><th class=\"n\">Time</th>"
                "<th class=\"n\">Of roofline</th>%s",
                i ? "<th class=\"n\">Over the first</th>" : "");
    fprintf(out, "</tr></thead><tbody>\n%s", lines);
    kp_table_close(out);
    fputs("</details>\n", out);
}

void kp_write_side_by_side(kp_page *page, const kp_machines *machines)
{
    comparison c = {.gpus = kp_alloc(machines->count, sizeof *c.gpus),
                    .fastest = kp_alloc(machines->count, sizeof *c.fastest)};
    for (size_t i = 0; i < machines->count; i++)
        if (!machines->items[i].audit && kp_machine_is_timed(&machines->items[i]))
            c.gpus[c.count++] = &machines->items[i];
    if (c.count > 1) {
        kp_draft lines;
        kp_draft_open(&lines);
        size_t count = 0;
        fputs("<section><h2>GPUs side by side</h2><div class=\"plots\">", page->out);
        for (size_t first = 0; first + 1 < c.count; first++)
            for (size_t i = 0; i < c.gpus[first]->outline.count; i++)
                count += compare_op(page, lines.stream, &c, first, &c.gpus[first]->outline.ops[i]);
        fputs("</div>", page->out);
        write_table(page->out, &c, kp_draft_close(&lines), count);
        fputs("</section>\n", page->out);
        free(lines.text);
    }
    free(c.gpus);
    free(c.fastest);
}
