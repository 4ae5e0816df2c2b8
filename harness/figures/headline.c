#include "harness/figures/headline.h"

#include "harness/format/units.h"
#include "harness/plot/gnuplot.h"
#include "harness/summary/overview.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PLOT_WIDTH = 860, TEXT_ROOM = 210 };

static bool matches(const kp_row *row, const char *word)
{
    const char *value = strchr(word, '=');
    if (!value)
        return strcmp(word, row->case_name) == 0;
    char *key = kp_format("%.*s", (int)(value++ - word), word);
    double number = 0;
    const bool same =
        strcmp(kp_json_text(row->params, key, "="), value) == 0 ||
        (kp_parse_number(value, &number) && kp_json_number(row->params, key) == number);
    free(key);
    return same;
}

static const kp_case_rows *choose_case(const kp_outline_op *op, const kp_strings *words)
{
    const kp_case_rows *chosen = NULL;
    for (size_t i = 0; i < op->case_count; i++) {
        const kp_case_rows *group = op->cases[i];
        bool fits = group->fastest != NULL;
        for (size_t word = 1; fits && word < words->count; word++)
            fits = matches(group->rows, words->items[word]);
        if (fits && (!chosen ||
                     kp_distance_from_defaults(op, group) < kp_distance_from_defaults(op, chosen)))
            chosen = group;
    }
    return chosen;
}

static bool add_headline(kp_headlines *headlines, const kp_outline_op *op, const char *text,
                         const kp_strings *words)
{
    const kp_case_rows *group = op ? choose_case(op, words) : NULL;
    if (group) {
        headlines->items = kp_grow(headlines->items, headlines->count, sizeof *headlines->items);
        headlines->items[headlines->count++] = (kp_headline){text, op, group};
    }
    return group != NULL;
}

bool kp_choose_headlines(const kp_machine *machine, const kp_strings *choices,
                         kp_headlines *headlines, kp_error *error)
{
    const kp_outline *outline = &machine->outline;
    for (size_t i = 0; choices->count == 0 && i < outline->count; i++)
        if (!kp_has_only_baseline(&outline->ops[i]))
            add_headline(headlines, &outline->ops[i], outline->ops[i].name, &(kp_strings){0});
    for (size_t i = 0; i < choices->count; i++) {
        kp_strings words = {0};
        kp_strings_split(&words, choices->items[i], " ");
        const kp_outline_op *op = kp_outline_find(outline, words.count ? words.items[0] : "");
        const bool found = add_headline(headlines, op, choices->items[i], &words);
        kp_strings_free(&words);
        if (!found)
            return kp_fail(error, KP_EXIT_USAGE,
                           "--headline \"%s\" matches no case that passed and was timed on %s",
                           choices->items[i], machine->name);
    }
    return headlines->count > 0 ||
           kp_fail(error, KP_EXIT_USAGE,
                   "no row passed and was timed on %s, so there are no figures", machine->name);
}

static void add_line(kp_chart *chart, const kp_headline *line)
{
    const kp_row *best = line->group->fastest;
    const kp_row *baseline = line->group->baseline;
    const double y = (double)chart->y.names.count;
    kp_strings_add(&chart->y.names, line->words);
    char *text = kp_format("%s", kp_show_time(best->median_us).text);
    if (baseline && baseline != best) {
        const bool wrong = kp_verdict_is_wrong(baseline->verdict);
        kp_chart_add(chart, (kp_chart_item){KP_MARK_NONE, KP_GREY, best->median_us, .y = y});
        kp_chart_add(chart, (kp_chart_item){wrong ? KP_MARK_CROSS : KP_MARK_DOT, KP_GREY,
                                            baseline->median_us, y, .joined = true});
        kp_append(&text, " against %s%s: %s", kp_show_time(baseline->median_us).text,
                  wrong ? " (wrong)" : "", kp_show_factor(best->speed_up).text);
    } else if (isfinite(best->share)) {
        kp_append(&text, ", %s of the roofline", kp_show_share(best->share).text);
    }
    kp_chart_add(chart, (kp_chart_item){KP_MARK_DOT, kp_series_colour(0), best->median_us, .y = y});
    kp_chart_add(chart, (kp_chart_item){KP_MARK_TEXT, .x = best->median_us, .y = y, .text = text});
}

bool kp_write_headline_plot(const kp_machine *machine, const kp_headlines *headlines,
                            const char *path, kp_error *error)
{
    char *title = kp_format(
        "Time on %s. Blue: the fastest variant that passes. Grey: the baseline.", machine->name);
    kp_chart chart = {.x = {KP_AXIS_TIME, title},
                      .y = {KP_AXIS_NAMES},
                      .width = PLOT_WIDTH,
                      .text_room = TEXT_ROOM};
    for (size_t i = 0; i < headlines->count; i++)
        add_line(&chart, &headlines->items[i]);
    kp_strings pictures = {0};
    bool written = kp_draw_charts(&chart, 1, &pictures, error);
    if (written) {
        char *svg =
            kp_format("<svg width=\"%d\"%s\n", PLOT_WIDTH, pictures.items[0] + strlen("<svg"));
        written = kp_write_file(path, svg, strlen(svg), error);
        free(svg);
    }
    kp_strings_free(&pictures);
    kp_chart_free(&chart);
    free(title);
    return written;
}
