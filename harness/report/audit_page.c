/* An audit's tables: the dtypes side by side, and each row's errors in ulps. */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/summary/dtype_lines.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { OPEN_ROWS = 4000 };

static void write_count_cell(FILE *out, const kp_row *row, const char *name)
{
    const double count = kp_json_number(kp_json_get(row->json, "audit"), name);
    kp_html(out, "<td class=\"n %s\">%s</td>", count > 0 ? "worse" : "faint",
            kp_show_count(count).text);
}

static void write_dtype_cells(FILE *out, const kp_row *row, const char *dtype, bool timed)
{
    if (!row) {
        kp_html(out, "<td class=\"edge\" colspan=\"%zu\"></td>", (size_t)(timed ? 4 : 3));
        return;
    }
    kp_html(out, "<td class=\"edge\" title=\"%s\">", row->reason);
    kp_html(out, "<span class=\"verdict %s\">%s</span> %s", kp_verdict_name(row->verdict),
            row->verdict == KP_KNOWN_DEFECT ? "wrong" : kp_verdict_name(row->verdict),
            kp_show_error(row->total_rel_l2).text);
    if (strcmp(kp_row_dtype(row), dtype) != 0)
        kp_html(out, " <small>%s</small>", *kp_row_dtype(row) ? kp_row_dtype(row) : "no dtype");
    fputs("</td>", out);
    write_count_cell(out, row, "overflows");
    write_count_cell(out, row, "flushed");
    if (timed)
        kp_html(out, "<td class=\"n\">%s</td>", kp_show_time(row->median_us).text);
}

static void write_dtype_lines(FILE *out, const kp_machine *machine, const kp_outline_op *op,
                              bool timed)
{
    kp_write_op_heading(out, machine, op, timed ? 14 : 11);
    size_t count = 0;
    kp_dtype_line *lines = kp_dtype_lines(op, &count);
    for (const kp_dtype_line *line = lines; line < lines + count; line++) {
        fputs("<tr>", out);
        kp_write_case_cell(out, op, line->first, "dtype");
        kp_html(out, "<td>%s</td>", line->first->variant);
        for (size_t i = 0; i < KP_LINE_DTYPES; i++)
            write_dtype_cells(out, line->rows[i], kp_line_dtypes[i], timed);
        fputs("</tr>\n", out);
    }
    free(lines);
}

void kp_write_dtypes(FILE *out, const kp_machine *machine)
{
    const bool timed = kp_machine_is_timed(machine);
    const size_t rows = machine->latest.row_count - machine->latest.verdicts[KP_SKIP];
    kp_fold_open(out, rows <= OPEN_ROWS, "f32, f16 and bf16 side by side", rows);
    fputs("<div class=\"table dense\"><table><thead><tr><th colspan=\"2\"></th>", out);
    for (size_t i = 0; i < KP_LINE_DTYPES; i++)
        kp_html(out, "<th class=\"edge\" colspan=\"%zu\">%s</th>", (size_t)(timed ? 4 : 3),
                kp_line_dtypes[i]);
    fputs("</tr><tr><th>Case</th><th>Variant</th>", out);
    for (size_t i = 0; i < KP_LINE_DTYPES; i++)
        fprintf(out,
                "<th class=\"edge\">Total error</th><th class=\"n\">Over&#173;flows</th>"
                "<th class=\"n\">Flushed</th>%s",
                timed ? "<th class=\"n\">Time</th>" : "");
    fputs("</tr></thead><tbody>\n", out);
    for (size_t i = 0; i < machine->outline.count; i++)
        write_dtype_lines(out, machine, &machine->outline.ops[i], timed);
    kp_table_close(out);
    fputs("</details>\n", out);
}

static void write_audit_row(FILE *out, const kp_outline_op *op, const kp_row *row)
{
    static const char *const figures[] = {"max_ulps", "bias_ulps", "spread"};
    static const char *const texts[] = {"element", "input", "got", "true"};
    const cJSON *audit = kp_json_get(row->json, "audit");
    if (!audit)
        return;
    fputs("<tr class=\"first\">", out);
    kp_write_case_cell(out, op, row, NULL);
    kp_html(out, "<td>%s</td><td>", row->variant);
    kp_write_verdict(out, row->verdict);
    fputs("</td>", out);
    for (size_t i = 0; i < KP_COUNT(figures); i++)
        kp_html(out, "<td class=\"n\">%s</td>",
                kp_show_number(kp_json_number(audit, figures[i])).text);
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        const cJSON *value = kp_json_get(kp_json_get(audit, "worst"), texts[i]);
        char *text = kp_json_scalar_text(value);
        kp_html(out, "<td>%s</td>", value ? text : "–");
        free(text);
    }
    fputs("</tr>\n", out);
}

void kp_write_audit_rows(FILE *out, const kp_outline_op *op)
{
    kp_fold_open(out, false, "Ulps, bias and the worst element",
                 op->row_count - op->verdicts[KP_SKIP]);
    kp_table_open(out, "Case|Variant|Verdict|>Most ulps|>Bias in ulps|>Spread / bound|"
                       "Worst element|Its input|Got|True");
    for (size_t i = 0; i < op->row_count; i++)
        write_audit_row(out, op, op->rows[i]);
    kp_table_close(out);
    fputs("</details>\n", out);
}
