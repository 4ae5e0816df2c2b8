/* GitHub's and GitLab's Markdown, short enough for a comment on a pull request. */
#include "harness/export/export.h"
#include "harness/format/escape.h"
#include "harness/results/environment.h"
#include "harness/results/impossible.h"
#include "harness/results/keys.h"
#include "harness/support/draft.h"

#include <stdlib.h>

/* A comment on GitHub holds 65,536 characters. */
enum { MOST_TABLE_BYTES = 24000, MOST_NOTES = 20 };

/* Rows go to memory first, where their size can be told. */
typedef struct {
    kp_draft draft;
    size_t left_out;
} table;

static void table_open(table *rows, const char *header)
{
    *rows = (table){0};
    kp_draft_open(&rows->draft);
    fputs(header, rows->draft.stream);
}

/* `figures` are cells that are already safe. */
static void table_add(table *rows, const char *label, const char *name, const kp_brief figures[3],
                      const char *detail)
{
    if (ftell(rows->draft.stream) > MOST_TABLE_BYTES) {
        rows->left_out++;
        return;
    }
    fprintf(rows->draft.stream, "| %s | ", label);
    kp_put_markdown(rows->draft.stream, name);
    fprintf(rows->draft.stream, " | %s | %s | %s | ", figures[0].text, figures[1].text,
            figures[2].text);
    kp_put_markdown(rows->draft.stream, detail);
    fputs(" |\n", rows->draft.stream);
}

static void table_close(table *rows, FILE *stream)
{
    fprintf(stream, "\n%s", kp_draft_close(&rows->draft));
    if (rows->left_out)
        fprintf(stream, "\n%zu more rows are left out; `--csv` lists all.\n", rows->left_out);
    free(rows->draft.text);
}

static void put_source(FILE *stream, const char *before, const cJSON *environment)
{
    fputs(before, stream);
    kp_put_markdown(stream, kp_device_name(environment));
    const char *commit = kp_json_text(environment, "commit", NULL);
    if (commit) {
        fputs(" at ", stream);
        kp_put_markdown(stream, commit);
    }
    fputs(".\n", stream);
}

static void put_notes(FILE *stream, const kp_strings *notes)
{
    for (size_t i = 0; i < notes->count && i < MOST_NOTES; i++) {
        fputs(i ? "- " : "\n- ", stream);
        kp_put_markdown(stream, notes->items[i]);
        fputc('\n', stream);
    }
}

static void put_changes(FILE *stream, const kp_comparison *comparison, size_t first, size_t end)
{
    table rows;
    table_open(&rows, "| Outcome | Row | Base, us | New, us | Change | Detail |\n"
                      "|---|---|--:|--:|--:|---|\n");
    for (const kp_change *c = comparison->changes + first; c < comparison->changes + end; c++) {
        const kp_brief figures[] = {kp_time_cell(c->before_us), kp_time_cell(c->after_us),
                                    kp_change_cell(c->percent)};
        table_add(&rows, kp_change_label(comparison, c).text, c->name, figures, c->detail);
    }
    table_close(&rows, stream);
}

void kp_comparison_markdown(FILE *stream, const kp_comparison *comparison)
{
    fprintf(stream, "### kernproof: %s\n\n", comparison->summary);
    put_source(stream, "Baseline: ", comparison->before->environment);
    put_source(stream, "New: ", comparison->after->environment);
    put_notes(stream, &comparison->notes);
    const size_t failures = comparison->failures;
    const size_t changed = comparison->count - comparison->outcomes[KP_UNCHANGED];
    if (failures)
        put_changes(stream, comparison, 0, failures);
    if (changed > failures) {
        fprintf(stream, "\n<details%s><summary>Changes that do not fail: %zu</summary>\n",
                failures ? "" : " open", changed - failures);
        put_changes(stream, comparison, failures, changed);
        fputs("\n</details>\n", stream);
    }
}

static void add_result(table *rows, const kp_row *row)
{
    const kp_brief figures[] = {kp_time_cell(row->median_us), kp_figure_cell(100 * row->share, 3),
                                kp_figure_cell(row->total_rel_l2, 2)};
    char *name = kp_row_name(row);
    table_add(rows, kp_verdict_name(row->verdict), name, figures,
              row->impossible ? KP_IMPOSSIBLE_TIME : row->reason);
    free(name);
}

void kp_results_markdown(FILE *stream, const kp_results *results)
{
    char *counts = kp_verdict_counts(results);
    fprintf(stream, "### kernproof%s: %s\n\n", results->complete ? "" : ", interrupted", counts);
    free(counts);
    put_source(stream, "On ", results->environment);
    kp_strings notes = {0};
    kp_json_strings(results->environment, "notes", &notes);
    put_notes(stream, &notes);
    kp_strings_free(&notes);

    table rows;
    table_open(&rows, "| Verdict | Row | Time, us | % of roofline | Relative error | Reason |\n"
                      "|---|---|--:|--:|--:|---|\n");
    for (int bad = 1; bad >= 0; bad--)
        for (size_t i = 0; i < results->row_count; i++)
            if (kp_verdict_is_bad(results->rows[i].verdict) == bad)
                add_result(&rows, &results->rows[i]);
    table_close(&rows, stream);
}
