#include "harness/report/row_marks.h"

#include "harness/format/units.h"

#include <stdlib.h>
#include <string.h>

bool kp_chart_row(kp_chart *chart, const kp_outline_op *op, const kp_row *row, kp_chart_item item)
{
    const bool wrong = kp_verdict_is_wrong(row->verdict);
    const bool approximate = row->verdict == KP_APPROXIMATE;
    item.mark = wrong ? KP_MARK_CROSS : approximate ? KP_MARK_RING : item.mark;
    item.colour = kp_variant_colour(op, row->variant);
    if (!item.text) {
        char *label = kp_case_label(op, row, NULL);
        item.text =
            kp_format("%s, %s: %s, total error %s%s%s", row->variant, label,
                      kp_verdict_words(row->verdict), kp_show_error(row->total_rel_l2).text,
                      row->timed ? ", " : "", row->timed ? kp_show_time(row->median_us).text : "");
        free(label);
    }
    if (!kp_chart_add(chart, item))
        return false;
    if (item.colour != KP_GREY)
        kp_chart_key(chart, KP_MARK_DOT, item.colour, row->variant);
    if (wrong || approximate)
        kp_chart_key(chart, item.mark, KP_GREY, wrong ? "wrong output" : "approximate");
    return true;
}

static kp_mark dtype_mark(kp_chart *chart, const kp_row *row)
{
    static const char *const dtypes[] = {[KP_MARK_DOT] = "f32",
                                         [KP_MARK_SQUARE] = "f16",
                                         [KP_MARK_TRIANGLE] = "bf16",
                                         [KP_MARK_DIAMOND] = "f64"};
    for (kp_mark mark = KP_MARK_DOT; mark <= KP_MARK_DIAMOND; mark++)
        if (strcmp(kp_row_dtype(row), dtypes[mark]) == 0) {
            kp_chart_key(chart, mark, KP_GREY, dtypes[mark]);
            return mark;
        }
    return KP_MARK_DOT;
}

static int by_series_and_x(const void *a, const void *b)
{
    const kp_series_point *p = a;
    const kp_series_point *q = b;
    const int order = p->series && q->series ? strcmp(p->series, q->series) : 0;
    return order ? order : (p->x > q->x) - (p->x < q->x);
}

void kp_chart_series(kp_chart *chart, const kp_outline_op *op, kp_series_point *points,
                     size_t count)
{
    qsort(points, count, sizeof *points, by_series_and_x);
    const char *last = NULL;
    for (const kp_series_point *point = points; point < points + count; point++) {
        const kp_chart_item item = {.mark = dtype_mark(chart, point->row),
                                    .x = point->x,
                                    .y = point->y,
                                    .joined =
                                        last && point->series && strcmp(last, point->series) == 0};
        if (kp_chart_row(chart, op, point->row, item))
            last = point->series;
    }
    for (size_t i = 0; i < count; i++)
        free(points[i].series);
}
