#include "harness/plot/script.h"

#include "harness/format/html.h"
#include "harness/plot/ticks.h"
#include "harness/support/draft.h"

#include <math.h>
#include <string.h>

extern const char kp_embedded_frame_gp[], kp_embedded_chart_gp[], kp_embedded_map_gp[];

/* In pixels. */
enum { USUAL_WIDTH = 560, USUAL_HEIGHT = 290, LINE_HEIGHT = 23, LETTER_WIDTH = 6, TOP = 10 };

typedef struct {
    FILE *out;
    const kp_chart *chart;
    kp_strings *tokens;
    kp_ticks x, y;
    int width, height, left, right, bottom;
    bool names_above; /* names too long for the left margin stand above their lines */
} plot;

static size_t add_token(const plot *p, const char *text, bool on_hover)
{
    kp_draft draft;
    kp_draft_open(&draft);
    kp_html(draft.stream, on_hover ? "<tspan class=\"tip\">●<title>%s</title></tspan>" : "%s",
            text ? text : "");
    kp_strings_take(p->tokens, kp_draft_close(&draft));
    return p->tokens->count - 1;
}

static int widest_name(const kp_axis *axis)
{
    size_t longest = 0;
    for (size_t i = 0; i < axis->names.count; i++)
        if (strlen(axis->names.items[i]) > longest)
            longest = strlen(axis->names.items[i]);
    return (int)(longest < 200 ? longest : 200) * (2 * LETTER_WIDTH + 1) / 2;
}

static kp_ticks fit_axis(const kp_chart *chart, const kp_axis *axis, size_t room)
{
    if (axis->kind == KP_AXIS_NAMES)
        return (kp_ticks){.from = -0.6, .to = (double)axis->names.count - 0.4};
    const bool across = axis == &chart->x;
    double least = (double)INFINITY;
    double most = -(double)INFINITY;
    for (const kp_chart_item *item = chart->items; item < chart->items + chart->count; item++) {
        if (item->mark == (across ? KP_MARK_LEVEL : KP_MARK_UPRIGHT))
            continue;
        const bool interval = across && item->high > item->low;
        const double value = across ? item->x : item->y;
        least = fmin(least, interval ? fmin(value, item->low) : value);
        /* On a logarithmic axis, the lowest column still needs a height. */
        if (!across && item->mark == KP_MARK_COLUMN)
            least = fmin(least, value / 4);
        most = fmax(most, interval ? fmax(value, item->high) : value);
    }
    return kp_choose_ticks(axis, least, most, room);
}

static void lay_out(plot *p)
{
    const kp_chart *chart = p->chart;
    p->width = chart->width ? chart->width : USUAL_WIDTH;
    p->height = USUAL_HEIGHT;
    p->left = chart->y.title ? 72 : 58;
    p->right = 30 + chart->text_room;
    p->bottom = chart->x.title ? 46 : 26;
    if (chart->y.kind == KP_AXIS_NAMES) {
        p->names_above = widest_name(&chart->y) > p->width / 2 - 20;
        p->left = p->names_above ? 16 : widest_name(&chart->y) + 16;
        const int line = p->names_above ? 3 * LINE_HEIGHT / 2 : LINE_HEIGHT;
        p->height = TOP + p->bottom + line * (int)chart->y.names.count + line / 2;
    }
    p->x = fit_axis(chart, &chart->x, (size_t)(p->width - p->left - p->right) / 56);
    p->y = fit_axis(chart, &chart->y, 7);
    if (p->names_above)
        p->y.from -= 0.2;
}

static void write_axis(const plot *p, char letter, const kp_axis *axis, const kp_ticks *ticks)
{
    const bool map = p->chart->count && p->chart->items[0].mark == KP_MARK_CELL;
    const bool down = letter == 'y' && (axis->kind == KP_AXIS_NAMES || map);
    if (kp_axis_is_logarithmic(axis))
        fprintf(p->out, "set logscale %c\n", letter);
    fprintf(p->out, "set %crange [%.9e:%.9e]\n", letter, down ? ticks->to : ticks->from,
            down ? ticks->from : ticks->to);
    fprintf(p->out, "%c_title = '[%zu]'\n", letter, add_token(p, axis->title, false));

    /* Names side by side are thinned until they fit. */
    const size_t needed = axis->names.count * (size_t)(widest_name(axis) + LETTER_WIDTH);
    const size_t stride = down ? 1 : 1 + needed / (size_t)(p->width - p->left);
    const char *separator = "";
    fprintf(p->out, "set %ctics (", letter);
    for (size_t i = 0; i < axis->names.count; i += stride, separator = ", ")
        fprintf(p->out, "%s'[%zu]' %zu", separator,
                add_token(p, down && p->names_above ? "" : axis->names.items[i], false), i);
    for (size_t i = 0; i < ticks->count; i++, separator = ", ")
        fprintf(p->out, "%s'[%zu]' %.9e", separator,
                add_token(p, kp_tick_text(axis, ticks->values[i]).text, false), ticks->values[i]);
    fputs(")\n", p->out);
}

static void stroke(const plot *p, double x0, double y0, double x1, double y1, uint32_t colour)
{
    fprintf(p->out, "%.9g %.9g %u\n%.9g %.9g %u\n\n", x0, y0, colour, x1, y1, colour);
}

static void write_bar(const plot *p, const kp_chart_item *item)
{
    const double half = item->thickness / 2;
    if (item->mark == KP_MARK_COLUMN)
        fprintf(p->out, "%g %g %.9g %.9g %u\n", item->x - half, item->x + half, p->y.from, item->y,
                item->colour);
}

static void write_rule(const plot *p, const kp_chart_item *item)
{
    if (item->mark == KP_MARK_LEVEL)
        stroke(p, p->x.from, item->y, p->x.to, item->y, item->colour);
    if (item->mark == KP_MARK_UPRIGHT)
        stroke(p, item->x, p->y.from, item->x, p->y.to, item->colour);
}

static void write_line(const plot *p, const kp_chart_item *item)
{
    const bool continues = item + 1 < p->chart->items + p->chart->count && item[1].joined;
    if (item->joined || continues)
        fprintf(p->out, "%.9g %.9g %u\n%s", item->x, item->y, item->colour, continues ? "" : "\n");
    else if (item->high > item->low)
        stroke(p, item->low, item->y, item->high, item->y, item->colour);
    else if (item->mark == KP_MARK_TICK)
        stroke(p, item->x, item->y - 0.25, item->x, item->y + 0.25, item->colour);
}

static void write_point(const plot *p, const kp_chart_item *item)
{
    static const int point_types[] = {
        [KP_MARK_DOT] = 7,      [KP_MARK_SQUARE] = 5, [KP_MARK_TRIANGLE] = 9,
        [KP_MARK_DIAMOND] = 13, [KP_MARK_RING] = 6,   [KP_MARK_CROSS] = 2};
    if (item->mark <= KP_MARK_CROSS)
        fprintf(p->out, "%.9g %.9g %u %d\n", item->x, item->y, item->colour,
                point_types[item->mark]);
}

static void write_text(const plot *p, const kp_chart_item *item)
{
    if (item->mark == KP_MARK_TEXT)
        fprintf(p->out, "set label '[%zu]' at graph 1.02, first %g textcolor rgb ink\n",
                add_token(p, item->text, false), item->y);
}

static void write_tip(const plot *p, const kp_chart_item *item)
{
    if (item->mark != KP_MARK_TEXT && item->text && !p->chart->quiet)
        fprintf(p->out, "%.9g %.9g %zu\n", item->x, item->y, add_token(p, item->text, true));
}

static void write_cell(const plot *p, const kp_chart_item *item)
{
    fprintf(p->out, "%g %g %u\n", item->x, item->y, item->colour);
}

static void write_layer(const plot *p, const char *name,
                        void (*write_item)(const plot *, const kp_chart_item *))
{
    fprintf(p->out, "$%s << END\n", name);
    for (size_t i = 0; i < p->chart->count; i++)
        write_item(p, &p->chart->items[i]);
    fputs("END\n", p->out);
}

void kp_write_script(FILE *out, const kp_chart *chart, kp_strings *tokens)
{
    plot p = {.out = out, .chart = chart, .tokens = tokens};
    lay_out(&p);
    fprintf(out, "reset\nwidth = %d; height = %d; left = %d; right = %d; top = %d; bottom = %d\n",
            p.width, p.height, p.left, p.right, TOP, p.bottom);
    write_axis(&p, 'x', &chart->x, &p.x);
    write_axis(&p, 'y', &chart->y, &p.y);
    fputs(kp_embedded_frame_gp, out);
    for (size_t i = 0; p.names_above && i < chart->y.names.count; i++)
        fprintf(out, "set label '[%zu]' at graph 0, first %g textcolor rgb ink\n",
                add_token(&p, chart->y.names.items[i], false), (double)i - 0.42);

    if (chart->count && chart->items[0].mark == KP_MARK_CELL) {
        write_layer(&p, "cells", write_cell);
        fputs(kp_embedded_map_gp, out);
        return;
    }
    write_layer(&p, "bars", write_bar);
    write_layer(&p, "rules", write_rule);
    write_layer(&p, "lines", write_line);
    write_layer(&p, "points", write_point);
    for (size_t i = 0; i < chart->count; i++)
        write_text(&p, &chart->items[i]);
    write_layer(&p, "tips", write_tip);
    fputs(kp_embedded_chart_gp, out);
}
