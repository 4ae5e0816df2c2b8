#include "harness/report/cells.h"

#include "harness/format/html.h"
#include "harness/format/units.h"

#include <math.h>
#include <stdlib.h>

void kp_table_open(FILE *out, const char *headings)
{
    kp_strings list = {0};
    kp_strings_split(&list, headings, "|");
    fputs("<div class=\"table\"><table><thead><tr>", out);
    for (size_t i = 0; i < list.count; i++) {
        const bool figures = list.items[i][0] == '>';
        kp_html(out, figures ? "<th class=\"n\">%s</th>" : "<th>%s</th>", list.items[i] + figures);
    }
    fputs("</tr></thead><tbody>\n", out);
    kp_strings_free(&list);
}

void kp_table_close(FILE *out)
{
    fputs("</tbody></table></div>\n", out);
}

void kp_fold_open(FILE *out, bool open, const char *summary, size_t count)
{
    fputs(open ? "<details open=\"\">" : "<details>", out);
    kp_html(out, "<summary>%s <small>%s</small></summary>\n", summary,
            kp_show_count((double)count).text);
}

void kp_write_verdict(FILE *out, kp_verdict verdict)
{
    kp_html(out, "<span class=\"verdict %s\">%s</span>", kp_verdict_name(verdict),
            kp_verdict_words(verdict));
}

void kp_write_tally(FILE *out, const size_t *verdicts)
{
    for (kp_verdict verdict = KP_PASS; verdict < KP_VERDICT_COUNT; verdict++)
        if (verdicts[verdict])
            kp_html(out, "<span class=\"verdict %s\">%s %s</span> ", kp_verdict_name(verdict),
                    kp_show_count((double)verdicts[verdict]).text, kp_verdict_words(verdict));
}

void kp_write_share_cell(FILE *out, const kp_row *row)
{
    const cJSON *time = kp_json_get(row->json, "time");
    if (isfinite(row->share))
        kp_html(out, "<td class=\"share\"><i style=\"--share:%s%%\"></i>%s <small>%s</small></td>",
                kp_brief_format("%.0f", 100 * fmin(row->share, 1)).text,
                kp_show_share(row->share).text, kp_json_text(time, "limit", ""));
    else
        kp_html(out, "<td><small>%s</small></td>",
                kp_json_flag(time, "fits_l2") ? "fits in L2" : "");
}

void kp_write_case_cell(FILE *out, const kp_outline_op *op, const kp_row *row, const char *omitted)
{
    char *own = kp_own_settings(op, row, omitted);
    kp_html(out, "<td class=\"case\">%s <small>%s</small></td>", row->case_name, own);
    free(own);
}

void kp_write_op_cell(FILE *out, const kp_machine *machine, const kp_outline_op *op)
{
    kp_html(out, "<td class=\"op\"><a href=\"#op-%zu-%zu\">%s</a></td>", machine->index,
            (size_t)(op - machine->outline.ops), op->name);
}

void kp_write_op_heading(FILE *out, const kp_machine *machine, const kp_outline_op *op,
                         size_t columns)
{
    char *usual = kp_usual_settings(op);
    kp_html(out,
            "<tr class=\"first\"><td class=\"heading\" colspan=\"%zu\"><a "
            "href=\"#op-%zu-%zu\">%s</a> <small>%s</small></td></tr>\n",
            columns, machine->index, (size_t)(op - machine->outline.ops), op->name, usual);
    free(usual);
}
