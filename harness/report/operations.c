/* A section for each operation: its rows, then its plots. */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/results/coverage.h"
#include "harness/results/impossible.h"
#include "harness/results/precision.h"

#include <math.h>
#include <stdlib.h>

/* Larger tables, and all those of a larger file, start folded. */
enum { OPEN_TABLE_ROWS = 120, OPEN_FILE_ROWS = 1500 };
enum { PLOTS_KEPT = 12 };

/* The knobs, and each kernel's resources. The caller frees the result. */
static char *launch_details(const kp_row *row)
{
    char *text = kp_format("%s", row->variant);
    const cJSON *knobs = kp_json_get(row->json, "knobs");
    const cJSON *kernels = kp_json_get(kp_json_get(row->json, "time"), "kernels");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, knobs)
        if (item->string)
            kp_append(&text, " %s=%g", item->string, item->valuedouble);
    cJSON_ArrayForEach (item, kernels)
        kp_append(&text, "; %g blocks of %g, %g registers, %g B spilled, %g B shared, occupancy %s",
                  kp_json_number(item, "blocks"), kp_json_number(item, "threads"),
                  kp_json_number(item, "registers"), kp_json_number(item, "spill_bytes"),
                  kp_json_number(item, "shared_bytes"),
                  kp_show_share(kp_json_number(item, "occupancy")).text);
    return text;
}

static void write_time_cells(FILE *out, const kp_row *row)
{
    const cJSON *time = kp_json_get(row->json, "time");
    const double spread = fmax(row->high_us - row->median_us, row->median_us - row->low_us);
    kp_html(out, "<td class=\"n\">%s</td><td class=\"n\"><small>%s%s</small></td>",
            kp_show_time(row->median_us).text, isfinite(spread) ? "±" : "",
            isfinite(spread) ? kp_show_share(spread / row->median_us).text : "");
    kp_html(out, "<td class=\"n\">%s</td><td class=\"n\">%s</td>",
            kp_show_factor(row->speed_up).text, kp_show_number(kp_json_number(time, "gb_s")).text);
    kp_write_share_cell(out, row);
}

/* Why the row did not pass, and what its figures should be read with. Null if there is nothing. */
static char *remarks(const kp_row *row)
{
    const cJSON *time = kp_json_get(row->json, "time");
    char *text = NULL;
    if (kp_json_text(row->json, "defect", NULL))
        kp_append(&text, "%s: ", kp_json_text(row->json, "defect", ""));
    if (*row->reason)
        kp_append(&text, "%s%s ", row->reason, kp_ends_with(row->reason, ".") ? "" : ".");
    if (*kp_precision_text(row).text)
        kp_append(&text, "It %s. ", kp_precision_text(row).text);
    char *weakness = kp_weakness_text(row);
    char *sample = kp_sample_text(row);
    if (weakness)
        kp_append(&text, "The check is weak on this input: %s. ", weakness);
    if (sample)
        kp_append(&text, "%s. ", sample);
    free(weakness);
    free(sample);
    if (kp_json_number(time, "throttled") > 0)
        kp_append(&text, "Throttled samples: %g. ", kp_json_number(time, "throttled"));
    if (cJSON_IsFalse(kp_json_get(time, "held")))
        kp_append(&text, "Timed without the blocking kernel, so host gaps count. ");
    if (kp_json_get(time, "stream"))
        kp_append(&text, "It launches on the %s default stream. ",
                  kp_json_text(time, "stream", ""));
    if (kp_json_flag(time, "fresh_inputs"))
        kp_append(&text, "Timed on fresh inputs, as it is faster on its first ones. ");
    if (row->impossible)
        kp_append(&text, "Impossible: %s. ", KP_IMPOSSIBLE_TIME);
    return text;
}

static void write_row(FILE *out, const kp_outline_op *op, const kp_row *row, bool first,
                      bool fastest, bool brief)
{
    kp_html(out, "<tr class=\"%s%s\">", first ? "first " : "",
            fastest                             ? "best"
            : kp_verdict_is_wrong(row->verdict) ? "wrong"
                                                : "");
    if (first)
        kp_write_case_cell(out, op, row, NULL);
    else
        fputs("<td></td>", out);
    char *details = brief && !op->has_plugin ? NULL : launch_details(row);
    if (details)
        kp_html(out, "<td title=\"%s\">%s</td><td>", details, row->variant);
    else
        kp_html(out, "<td>%s</td><td>", row->variant);
    free(details);
    kp_write_verdict(out, row->verdict);

    const size_t figures = row->verdict == KP_SKIP ? 1 : op->timed ? 7 : 2;
    char *remark = remarks(row);
    if (isnan(row->worst) && isnan(row->total_rel_l2) && !row->timed) {
        kp_html(out, "</td><td class=\"remark\" colspan=\"%zu\">%s</td></tr>\n", figures,
                remark ? remark : "");
    } else {
        kp_html(out, "</td><td class=\"n\">%s</td><td class=\"n\">%s</td>",
                kp_show_number(row->worst).text, kp_show_error(row->total_rel_l2).text);
        if (op->timed)
            write_time_cells(out, row);
        if (remark)
            kp_html(out, "</tr><tr><td></td><td class=\"remark\" colspan=\"%zu\">%s</td>",
                    figures + 2, remark);
        fputs("</tr>\n", out);
    }
    free(remark);
}

/* The rows that were skipped, or those that were not. */
static void write_rows(const kp_page *page, const kp_outline_op *op, bool skipped, bool may_open)
{
    FILE *out = page->out;
    const size_t count = skipped ? op->verdicts[KP_SKIP] : op->row_count - op->verdicts[KP_SKIP];
    if (count == 0)
        return;
    kp_fold_open(out, may_open && count <= OPEN_TABLE_ROWS, skipped ? "Skipped" : "Rows", count);
    kp_table_open(out, skipped     ? "Case|Variant|Verdict|Reason"
                       : op->timed ? "Case|Variant|Verdict|>Error / bound|>Total error|>Time|"
                                     ">±95%|>Over baseline|>GB/s|Share of the roofline"
                                   : "Case|Variant|Verdict|>Error / bound|>Total error");
    for (size_t i = 0; i < op->case_count; i++)
        for (size_t j = 0, written = 0; j < op->cases[i]->count; j++) {
            const kp_row *row = &op->cases[i]->rows[j];
            if ((row->verdict == KP_SKIP) == skipped)
                write_row(out, op, row, written++ == 0, row == op->cases[i]->fastest, page->brief);
        }
    kp_table_close(out);
    fputs("</details>\n", out);
}

void kp_write_operations(kp_page *page, const kp_machine *machine)
{
    const size_t allowed = page->charts_allowed;

    for (size_t i = 0; i < machine->outline.count; i++) {
        const kp_outline_op *op = &machine->outline.ops[i];
        kp_html(page->out, "<section id=\"op-%zu-%zu\"><h2>%s <small>on %s</small></h2><p>%s</p>\n",
                machine->index, i, op->name, machine->name, op->summary);
        char *usual = kp_usual_settings(op);
        if (*usual)
            kp_html(page->out, "<p><small>Unless a case says otherwise: %s</small></p>\n", usual);
        free(usual);
        write_rows(page, op, false, machine->latest.row_count <= OPEN_FILE_ROWS);
        write_rows(page, op, true, false);
        if (op->has_plugin || machine->latest.row_count <= OPEN_FILE_ROWS)
            kp_write_cost_rows(page->out, op);
        if (machine->audit)
            kp_write_audit_rows(page->out, op);

        /* No operation may use up the plots of those after it. */
        const size_t left = allowed - page->chart_count;
        const size_t kept = PLOTS_KEPT * (machine->outline.count - 1 - i);
        const size_t own = left > kept + PLOTS_KEPT ? left - kept : PLOTS_KEPT;
        page->charts_allowed = page->chart_count + (own < left ? own : left);
        fputs("<div class=\"plots\">", page->out);
        if (machine->audit)
            kp_plot_audit(page, op);
        kp_plot_operation(page, machine, op);
        fputs("</div></section>\n", page->out);
    }
}
