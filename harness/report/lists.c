/* Tables over all of a machine's operations. */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t timed_cases(const kp_results *results)
{
    size_t count = 0;
    for (size_t i = 0; i < results->case_count; i++) {
        bool timed = false;
        for (size_t j = 0; j < results->cases[i].count; j++)
            timed = timed || results->cases[i].rows[j].timed;
        count += timed;
    }
    return count;
}

static bool same_defect(const kp_row *a, const kp_row *b)
{
    return b->verdict == KP_KNOWN_DEFECT && strcmp(a->variant, b->variant) == 0 &&
           strcmp(kp_json_text(a->json, "defect", ""), kp_json_text(b->json, "defect", "")) == 0;
}

/* A line for each defect of each variant, at the first row that shows it. */
static void write_defects_of(FILE *out, const kp_machine *machine, const kp_outline_op *op)
{
    bool *counted = kp_alloc(op->row_count, sizeof *counted);
    for (size_t i = 0; i < op->row_count; i++) {
        const kp_row *row = op->rows[i];
        if (row->verdict != KP_KNOWN_DEFECT || counted[i])
            continue;
        size_t count = 0;
        for (size_t j = i; j < op->row_count; j++)
            if (same_defect(row, op->rows[j])) {
                counted[j] = true;
                count++;
            }
        fputs("<tr class=\"first\">", out);
        kp_write_op_cell(out, machine, op);
        kp_html(out,
                "<td>%s</td><td>%s</td><td class=\"n\">%zu</td><td class=\"remark\">%s</td></tr>\n",
                row->variant, kp_json_text(row->json, "defect", ""), count, row->reason);
    }
    free(counted);
}

static void write_defects(FILE *out, const kp_machine *machine)
{
    if (machine->latest.verdicts[KP_KNOWN_DEFECT] == 0)
        return;
    kp_fold_open(out, false, "Rows that a known defect makes wrong",
                 machine->latest.verdicts[KP_KNOWN_DEFECT]);
    kp_table_open(out, "Operation|Variant|Defect|>Rows|The first row's reason");
    for (size_t i = 0; i < machine->outline.count; i++)
        write_defects_of(out, machine, &machine->outline.ops[i]);
    kp_table_close(out);
    fputs("</details>\n", out);
}

static void write_fastest_of(FILE *out, const kp_machine *machine, const kp_outline_op *op)
{
    kp_write_op_heading(out, machine, op, 7);
    for (size_t i = 0; i < op->case_count; i++) {
        const kp_row *row = op->cases[i]->fastest;
        fputs("<tr>", out);
        kp_write_case_cell(out, op, op->cases[i]->rows, NULL);
        if (!row) {
            fputs("<td colspan=\"6\"><small>no timed variant passed</small></td></tr>\n", out);
            continue;
        }
        kp_html(out, "<td><b>%s</b></td><td>", row->variant);
        kp_write_verdict(out, row->verdict);
        kp_html(out, "</td><td class=\"n\">%s</td><td class=\"n\">%s</td>",
                kp_show_time(row->median_us).text, kp_show_factor(row->speed_up).text);
        kp_write_share_cell(out, row);
        kp_html(out, "<td class=\"n\">%s</td></tr>\n", kp_show_error(row->total_rel_l2).text);
    }
}

static void write_fastest(FILE *out, const kp_machine *machine)
{
    const size_t count = timed_cases(&machine->latest);
    if (count == 0)
        return;
    kp_fold_open(out, false, "The fastest passing variant of each case", count);
    kp_table_open(out,
                  "Case|Variant|Verdict|>Time|>Over baseline|Share of the roofline|>Total error");
    for (size_t i = 0; i < machine->outline.count; i++)
        if (machine->outline.ops[i].timed)
            write_fastest_of(out, machine, &machine->outline.ops[i]);
    kp_table_close(out);
    fputs("</details>\n", out);
}

static void write_contents(FILE *out, const kp_machine *machine)
{
    kp_fold_open(out, false, "Operations", machine->outline.count);
    kp_table_open(out, "Operation|>Cases|Verdicts|>Worst passing error / bound");
    for (size_t i = 0; i < machine->outline.count; i++) {
        const kp_outline_op *op = &machine->outline.ops[i];
        double worst = (double)NAN;
        for (size_t j = 0; j < op->row_count; j++)
            if (op->rows[j]->verdict == KP_PASS)
                worst = fmax(worst, op->rows[j]->worst);
        fputs("<tr class=\"first\">", out);
        kp_write_op_cell(out, machine, op);
        kp_html(out, "<td class=\"n\">%zu</td><td>", op->case_count);
        kp_write_tally(out, op->verdicts);
        kp_html(out, "</td><td class=\"n\">%s</td></tr>\n", kp_show_number(worst).text);
    }
    kp_table_close(out);
    fputs("</details>\n", out);
}

void kp_write_lists(FILE *out, const kp_machine *machine, bool alone)
{
    if (alone && !machine->audit)
        write_fastest(out, machine);
    write_contents(out, machine);
    write_defects(out, machine);
}
