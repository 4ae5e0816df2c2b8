/* One machine's rows by commit: the lasting steps, then each case's time and error. */
#include "harness/report/sections.h"

#include "harness/format/units.h"
#include "harness/results/environment.h"
#include "harness/summary/steps.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OPEN_CASES = 6, OPEN_STEPS = 300, COMMIT_LETTERS = 8 };

typedef enum { TIME, ERROR, MEASURES } measure;
static const kp_step_rule rules[MEASURES] = {[TIME] = {1.03, 1}, [ERROR] = {2, 0}};

typedef struct {
    const kp_filed_row *row; /* the first on the new level */
    measure measure;
    double before, after;
} change;

typedef struct {
    const kp_filed_row *rows; /* by variant, then by file */
    size_t count;
    change *changes;
    size_t change_count;
} case_history;

typedef struct {
    const kp_machine *machine;
    kp_filed_row *rows;
    size_t row_count;
    size_t *place_of_file; /* on the x axis */
    kp_strings places;     /* their names */
    case_history *cases;
    size_t case_count, change_count;
} history;

static char *place_name(const kp_results *file)
{
    const char *commit = kp_commit_of(file);
    if (!*commit)
        return kp_format("%.16s", kp_json_text(file->environment, "utc", "?"));
    const size_t digits = strspn(commit, "0123456789abcdef");
    const size_t dropped = digits > COMMIT_LETTERS ? digits - COMMIT_LETTERS : 0;
    return kp_format("%.*s%.24s", (int)(digits - dropped), commit, commit + digits);
}

/* Files of one commit share a place, as shards do, until one of them repeats a row. */
static void assign_places(history *h)
{
    const kp_machine *machine = h->machine;
    size_t *repeats_before = kp_alloc(machine->file_count, sizeof *repeats_before);
    for (const kp_filed_row *row = h->rows + 1; row < h->rows + h->row_count; row++)
        if (row[-1].file != row->file && row[-1].file >= repeats_before[row->file] &&
            kp_same_row(row - 1, row))
            repeats_before[row->file] = row[-1].file + 1;

    h->place_of_file = kp_alloc(machine->file_count, sizeof *h->place_of_file);
    for (size_t file = 0, first = 0; file < machine->file_count; file++) {
        if (file == 0 || repeats_before[file] > first ||
            strcmp(kp_commit_of(machine->files[file]), kp_commit_of(machine->files[first])) != 0) {
            kp_strings_take(&h->places, place_name(machine->files[file]));
            first = file;
        }
        h->place_of_file[file] = h->places.count - 1;
    }
    free(repeats_before);
}

static double value_of(const kp_row *row, measure which)
{
    return which == TIME ? row->median_us : row->total_rel_l2;
}

static void find_changes(case_history *c, const kp_filed_row *rows, size_t count, measure which)
{
    static const double exact = 1e-30; /* stands for an error of 0, which has no logarithm */
    double *values = kp_alloc(count, sizeof *values);
    size_t *sources = kp_alloc(count, sizeof *sources);
    kp_step *steps = kp_alloc(count, sizeof *steps);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (value_of(rows[i].row, which) >= 0) {
            values[used] = fmax(value_of(rows[i].row, which), exact);
            sources[used++] = i;
        }
    const size_t found = kp_find_steps(values, used, rules[which], steps);
    for (const kp_step *step = steps; step < steps + found; step++) {
        c->changes = kp_grow(c->changes, c->change_count, sizeof *c->changes);
        c->changes[c->change_count++] =
            (change){&rows[sources[step->at]], which, step->before > exact ? step->before : 0,
                     step->after > exact ? step->after : 0};
    }
    free(steps);
    free(sources);
    free(values);
}

static void gather_cases(history *h)
{
    for (size_t first = 0, end = 0; first < h->row_count; first = end) {
        if (first == 0 || strcmp(h->rows[first].case_key, h->rows[first - 1].case_key) != 0) {
            h->cases = kp_grow(h->cases, h->case_count, sizeof *h->cases);
            h->cases[h->case_count++].rows = h->rows + first;
        }
        while (end < h->row_count && kp_same_row(&h->rows[first], &h->rows[end]))
            end++;
        case_history *c = &h->cases[h->case_count - 1];
        const size_t known = c->change_count;
        c->count += end - first;
        for (measure which = TIME; which < MEASURES; which++)
            find_changes(c, h->rows + first, end - first, which);
        h->change_count += c->change_count - known;
    }
}

/* An operation that the newest commit did not run has every setting in its labels. */
static const kp_outline_op *op_of(const history *h, const case_history *c)
{
    static const kp_outline_op gone = {0};
    const kp_outline_op *op = kp_outline_find(&h->machine->outline, c->rows->row->op);
    return op ? op : &gone;
}

static void write_change(FILE *out, const history *h, const case_history *c, const change *step)
{
    const kp_row *row = step->row->row;
    const kp_results *file = h->machine->files[step->row->file];
    kp_brief (*show)(double) = step->measure == TIME ? kp_show_time : kp_show_error;
    const bool worse = step->after > step->before;
    static const char *const words[MEASURES][2] = {{"faster", "slower"},
                                                   {"less error", "more error"}};
    kp_html(out, "<tr class=\"step\"><td title=\"%s %s\"><code>%s</code></td><td>%s</td>",
            kp_commit_of(file), kp_json_text(file->environment, "utc", ""),
            h->places.items[h->place_of_file[step->row->file]], row->op);
    kp_write_case_cell(out, op_of(h, c), row, NULL);
    kp_html(out, "<td>%s</td><td>", row->variant);
    kp_write_verdict(out, row->verdict);
    const double factor = worse ? step->after / step->before : step->before / step->after;
    kp_html(out, "</td><td class=\"n\">%s</td><td class=\"n\">%s</td><td class=\"%s\">%s %s</td>",
            show(step->before).text, show(step->after).text, worse ? "worse" : "better",
            isfinite(factor) ? kp_show_factor(factor).text : "", words[step->measure][worse]);

    /* A step is never a row's first run. */
    kp_strings others = {0};
    kp_name_changes(h->machine->files[step->row[-1].file]->environment, file->environment, &others);
    char *sentences = kp_strings_join(&others, " ");
    kp_html(out, "<td><small>%s</small></td></tr>\n", sentences);
    free(sentences);
    kp_strings_free(&others);
}

static void write_changes(FILE *out, const history *h)
{
    if (h->change_count == 0) {
        fputs("<p>No row's time or error took a lasting step. One needs two runs before it and "
              "two from it on.</p>\n",
              out);
        return;
    }
    kp_fold_open(out, h->change_count <= OPEN_STEPS, "Lasting steps", h->change_count);
    kp_table_open(out,
                  "Began at|Operation|Case|Variant|Verdict|>Before|>After|Change|Also changed");
    for (const case_history *c = h->cases; c < h->cases + h->case_count; c++)
        for (size_t i = 0; i < c->change_count; i++)
            write_change(out, h, c, &c->changes[i]);
    kp_table_close(out);
    fputs("</details>\n", out);
}

static void mark_changes(kp_chart *chart, const history *h, const case_history *c, measure which)
{
    for (const change *step = c->changes; step < c->changes + c->change_count; step++) {
        if (step->measure != which || step->row < c->rows || step->row >= c->rows + c->count)
            continue;
        const size_t place = h->place_of_file[step->row->file];
        kp_chart_add(chart, (kp_chart_item){KP_MARK_UPRIGHT, KP_RED, .x = (double)place});
        char *key = kp_format("%s steps at %s", step->row->row->variant, h->places.items[place]);
        kp_chart_key(chart, KP_MARK_UPRIGHT, KP_RED, key);
        free(key);
    }
}

static void plot_rows(kp_page *page, const history *h, const case_history *c, measure which)
{
    const kp_outline_op *op = op_of(h, c);
    kp_outline_op colours = {0};
    for (size_t i = 0; i < op->variants.count; i++)
        kp_outline_add_variant(&colours, op->variants.items[i]);
    kp_chart chart = {.x = {KP_AXIS_NAMES}, .y = {which == TIME ? KP_AXIS_TIME : KP_AXIS_RATIO}};
    const kp_filed_row *last = NULL;
    bool has_line = false;
    for (const kp_filed_row *filed = c->rows; filed < c->rows + c->count; filed++) {
        const kp_row *row = filed->row;
        const size_t place = h->place_of_file[filed->file];
        const double value = value_of(row, which);
        const kp_chart_item item = {
            .x = (double)place,
            .y = value,
            .joined = last && kp_same_row(last, filed),
            .text = kp_format("%s: %s, %s", h->places.items[place], kp_verdict_words(row->verdict),
                              (which == TIME ? kp_show_time : kp_show_error)(value).text)};
        kp_outline_add_variant(&colours, row->variant);
        if (kp_chart_row(&chart, &colours, row, item)) {
            has_line = has_line || item.joined;
            last = filed;
        }
    }
    mark_changes(&chart, h, c, which);
    for (size_t i = 0; has_line && i < h->places.count; i++)
        kp_strings_add(&chart.x.names, h->places.items[i]);
    if (!has_line)
        kp_chart_free(&chart);

    char *label = kp_case_label(op, c->rows->row, NULL);
    char *title = kp_format("%s %s:", c->rows->row->op, label);
    kp_page_chart(page, &chart, title, which == TIME ? "time by commit" : "total error by commit");
    free(title);
    free(label);
    kp_strings_free(&colours.variants);
}

/* Variants' times can be a thousand times apart, which would hide a step: so each has its own plot.
 */
static void plot_case(kp_page *page, const history *h, const case_history *c)
{
    case_history variant = *c;
    for (const kp_filed_row *end = c->rows + c->count; variant.rows < end;
         variant.rows += variant.count) {
        variant.count = 1;
        while (variant.rows + variant.count < end &&
               kp_same_row(variant.rows, variant.rows + variant.count))
            variant.count++;
        plot_rows(page, h, &variant, TIME);
    }
    plot_rows(page, h, c, ERROR);
}

static void plot_cases(kp_page *page, const history *h, const case_history *first,
                       const case_history *end, bool changed, const char *summary)
{
    size_t count = 0;
    for (const case_history *c = first; c < end; c++)
        count += (c->change_count > 0) == changed;
    if (count == 0)
        return;
    kp_fold_open(page->out, changed && count <= OPEN_CASES, summary, count);
    fputs("<div class=\"plots\">", page->out);
    for (const case_history *c = first; c < end; c++)
        if ((c->change_count > 0) == changed)
            plot_case(page, h, c);
    fputs("</div></details>\n", page->out);
}

static void write_section(kp_page *page, const history *h)
{
    kp_html(page->out, "<section><h2>History <small>of %zu runs on %s</small></h2>\n",
            h->places.count, h->machine->name);
    write_changes(page->out, h);
    const case_history *all_end = h->cases + h->case_count;
    plot_cases(page, h, h->cases, all_end, true, "Cases with a step");
    for (const case_history *first = h->cases, *end = first; first < all_end; first = end) {
        while (end < all_end && strcmp(end->rows->row->op, first->rows->row->op) == 0)
            end++;
        char *summary = kp_format("Steady cases of %s", first->rows->row->op);
        plot_cases(page, h, first, end, false, summary);
        free(summary);
    }
    fputs("</section>\n", page->out);
}

void kp_write_history(kp_page *page, const kp_machine *machine)
{
    if (machine->file_count < 2)
        return;
    history h = {.machine = machine};
    h.rows = kp_filed_rows(machine, &h.row_count);
    assign_places(&h);
    gather_cases(&h);
    if (h.places.count > 1)
        write_section(page, &h);
    for (size_t i = 0; i < h.case_count; i++)
        free(h.cases[i].changes);
    free(h.cases);
    free(h.place_of_file);
    kp_strings_free(&h.places);
    kp_filed_rows_free(h.rows, h.row_count);
}
