/* The top of the page: what passed, what failed, and which variant is fastest. */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FAILURES_SHOWN = 8, OPEN_CASES = 400 };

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

static void write_tally(FILE *out, const size_t *verdicts)
{
    for (kp_verdict verdict = KP_PASS; verdict < KP_VERDICT_COUNT; verdict++)
        if (verdicts[verdict])
            kp_html(out, "<span class=\"verdict %s\">%s %s</span> ", kp_verdict_name(verdict),
                    kp_show_count((double)verdicts[verdict]).text, kp_verdict_words(verdict));
}

static void write_banner(FILE *out, const kp_machine *machine)
{
    const kp_results *results = &machine->latest;
    const size_t bad = kp_bad_rows(results);
    const size_t checked = results->row_count - results->verdicts[KP_SKIP];
    const kp_brief rows =
        kp_brief_format("%s row%s", kp_show_count((double)checked).text, kp_plural(checked));
    kp_html(out, "<div class=\"banner %s\"><h2>",
            bad                            ? "fail"
            : checked && results->complete ? "pass"
                                           : "skip");
    if (bad)
        kp_html(out, "%s of %s failed", kp_show_count((double)bad).text, rows.text);
    else if (checked)
        kp_html(out, "No failure in %s", rows.text);
    else
        fputs("Nothing was checked", out);
    kp_html(out, " <small>on %s</small></h2><p>", machine->name);
    write_tally(out, results->verdicts);
    fputs("</p>", out);

    if (!results->complete)
        fputs("<p><b>The run is incomplete:</b> these are the rows that it finished.</p>", out);
    if (strcmp(kp_json_text(results->environment, "backend", ""), "emu") == 0)
        fputs("<p>The kernels ran on the CPU emulator, so nothing was timed.</p>", out);
    else if (!kp_machine_is_timed(machine))
        fputs("<p>In this run nothing was timed.</p>", out);
    kp_strings notes = {0};
    kp_json_strings(results->environment, "notes", &notes);
    for (size_t i = 0; i < notes.count; i++)
        kp_html(out, "<p>%s</p>", notes.items[i]);
    kp_strings_free(&notes);
    fputs("</div>\n", out);
}

static void write_failure(FILE *out, const kp_row *row)
{
    static const char *const facts[][2] = {{"element", "Element"}, {"got", "Got"},
                                           {"true", "True"},       {"bound", "Bound"},
                                           {"pattern", "Pattern"}, {"smallest", "Smallest case"}};
    const cJSON *failure = kp_json_get(row->json, "failure");
    char *settings = kp_settings_text(row->json);
    fputs("<div class=\"failure\"><p>", out);
    kp_write_verdict(out, row->verdict);
    kp_html(out, " <b>%s / %s</b> %s <small>%s</small></p><p>%s</p><dl>", row->op, row->variant,
            row->case_name, settings, row->reason);
    free(settings);
    for (size_t i = 0; i < KP_COUNT(facts); i++) {
        const cJSON *fact = kp_json_get(failure, facts[i][0]);
        if (cJSON_IsString(fact) || cJSON_IsNumber(fact))
            kp_html(out, "<div><dt>%s</dt><dd>%s</dd></div>", facts[i][1],
                    cJSON_IsString(fact) ? fact->valuestring
                                         : kp_show_error(fact->valuedouble).text);
    }
    fputs("</dl>", out);
    if (kp_json_text(failure, "replay", NULL))
        kp_html(out, "<pre>%s</pre>", kp_json_text(failure, "replay", ""));
    fputs("</div>\n", out);
}

static void write_failures(FILE *out, const kp_results *results)
{
    const size_t count = kp_bad_rows(results);
    if (count)
        fputs("<h3>What failed</h3>\n", out);
    for (size_t i = 0, written = 0; i < results->row_count; i++) {
        if (!kp_verdict_is_bad(results->rows[i].verdict))
            continue;
        if (written++ == FAILURES_SHOWN)
            kp_fold_open(out, false, "The other failures", count - FAILURES_SHOWN);
        write_failure(out, &results->rows[i]);
    }
    if (count > FAILURES_SHOWN)
        fputs("</details>\n", out);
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

static void write_defects(FILE *out, const kp_machine *machine, bool open)
{
    if (machine->latest.verdicts[KP_KNOWN_DEFECT] == 0)
        return;
    kp_fold_open(out, open, "Rows that a known defect makes wrong",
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

static void write_fastest(FILE *out, const kp_machine *machine, bool open)
{
    const size_t count = timed_cases(&machine->latest);
    if (count == 0)
        return;
    kp_fold_open(out, open && count <= OPEN_CASES, "The fastest passing variant of each case",
                 count);
    kp_table_open(out,
                  "Case|Variant|Verdict|>Time|>Over baseline|Share of the roofline|>Total error");
    for (size_t i = 0; i < machine->outline.count; i++)
        if (machine->outline.ops[i].timed)
            write_fastest_of(out, machine, &machine->outline.ops[i]);
    kp_table_close(out);
    fputs("</details>\n", out);
}

static void write_contents(FILE *out, const kp_machine *machine, bool open)
{
    kp_fold_open(out, open, "Operations", machine->outline.count);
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
        write_tally(out, op->verdicts);
        kp_html(out, "</td><td class=\"n\">%s</td></tr>\n", kp_show_number(worst).text);
    }
    kp_table_close(out);
    fputs("</details>\n", out);
}

void kp_write_answer(kp_page *page, const kp_machine *machine, bool alone)
{
    write_banner(page->out, machine);
    write_failures(page->out, &machine->latest);
    if (machine->audit)
        kp_write_dtypes(page->out, machine);
    else
        write_fastest(page->out, machine, alone);
    write_contents(page->out, machine, alone);
    write_defects(page->out, machine, alone);
}
