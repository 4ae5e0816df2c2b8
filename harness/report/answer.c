/* The top of the page: what passed and what failed. */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { FAILURES_SHOWN = 8 };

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
    if (kp_hazard_rows(results))
        kp_html(out, ", %s for a race or another hazard",
                kp_show_count((double)kp_hazard_rows(results)).text);
    kp_html(out, " <small>on %s</small></h2><p>", machine->name);
    kp_write_tally(out, results->verdicts);
    fputs("</p>", out);

    if (!results->complete)
        fputs("<p><b>The run is incomplete:</b> these are the rows that it finished.</p>", out);
    if (strcmp(kp_json_text(results->environment, "backend", ""), "emu") == 0)
        fputs("<p>The kernels ran on the CPU emulator, so nothing was timed. It cannot see a "
              "missing atomic, or a race or stray read that changes no value.</p>",
              out);
    else if (strcmp(kp_json_text(results->environment, "backend", ""), "ptx") == 0)
        fputs("<p>The kernels' PTX ran on the CPU, with every access checked for hazards, so "
              "nothing was timed.</p>",
              out);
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

static bool fails_first(const kp_outline_op *op, size_t row)
{
    for (size_t i = row; i-- > 0;)
        if (kp_verdict_is_bad(op->rows[i]->verdict) &&
            strcmp(op->rows[i]->variant, op->rows[row]->variant) == 0)
            return false;
    return true;
}

/* Those that are shown, or the others. One fault fails many rows, so a variant shows its first.
 * Returns how many are shown. */
static size_t write_some_failures(FILE *out, const kp_outline *outline, bool others)
{
    size_t shown = 0;
    for (const kp_outline_op *op = outline->ops; op < outline->ops + outline->count; op++)
        for (size_t i = 0; i < op->row_count; i++) {
            if (!kp_verdict_is_bad(op->rows[i]->verdict))
                continue;
            const bool shows = shown < FAILURES_SHOWN && fails_first(op, i);
            shown += shows;
            if (shows != others)
                write_failure(out, op->rows[i]);
        }
    return shown;
}

static void write_failures(FILE *out, const kp_machine *machine)
{
    const size_t count = kp_bad_rows(&machine->latest);
    if (count == 0)
        return;
    fputs("<h3>What failed</h3>\n", out);
    const size_t shown = write_some_failures(out, &machine->outline, false);
    if (shown == count)
        return;
    kp_fold_open(out, false, "The other failures", count - shown);
    write_some_failures(out, &machine->outline, true);
    fputs("</details>\n", out);
}

void kp_write_answer(kp_page *page, const kp_machine *machine)
{
    write_banner(page->out, machine);
    if (machine->audit)
        kp_write_dtypes(page->out, machine);
    else
        kp_write_overview(page->out, machine);
    write_failures(page->out, machine);
    kp_write_advice(page->out, &machine->latest);
}
