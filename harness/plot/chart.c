#include "harness/plot/chart.h"

#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint32_t kp_series_colour(size_t index)
{
    static const uint32_t colours[] = {0x2f7ed8, 0xe69f00, 0x12a37f, 0xa05fd6, 0x35b8d9,
                                       0xd96aa7, 0x8fae1b, 0xa9713f, 0x5560c9, 0x3f7f77};
    return colours[index % KP_COUNT(colours)];
}

bool kp_axis_is_logarithmic(const kp_axis *axis)
{
    return axis->kind >= KP_AXIS_TIME;
}

static bool has_place(const kp_axis *axis, double value)
{
    return fabs(value) < 1e100 && (!kp_axis_is_logarithmic(axis) || value > 1e-100);
}

bool kp_chart_add(kp_chart *chart, kp_chart_item item)
{
    if ((item.mark != KP_MARK_LEVEL && !has_place(&chart->x, item.x)) ||
        (item.mark != KP_MARK_UPRIGHT && !has_place(&chart->y, item.y))) {
        free(item.text);
        return false;
    }
    if (!has_place(&chart->x, item.low) || !has_place(&chart->x, item.high))
        item.low = item.high = 0;
    item.joined = item.joined && chart->count > 0;
    chart->items = kp_grow(chart->items, chart->count, sizeof *chart->items);
    chart->items[chart->count++] = item;
    return true;
}

void kp_chart_key(kp_chart *chart, kp_mark mark, uint32_t colour, const char *text)
{
    for (size_t i = 0; i < chart->key_count; i++)
        if (strcmp(chart->keys[i].text, text) == 0)
            return;
    chart->keys = kp_grow(chart->keys, chart->key_count, sizeof *chart->keys);
    chart->keys[chart->key_count++] =
        (kp_chart_item){.mark = mark, .colour = colour, .text = kp_format("%s", text)};
}

static void free_items(kp_chart_item *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(items[i].text);
    free(items);
}

void kp_chart_free(kp_chart *chart)
{
    free_items(chart->items, chart->count);
    free_items(chart->keys, chart->key_count);
    kp_strings_free(&chart->x.names);
    kp_strings_free(&chart->y.names);
    *chart = (kp_chart){0};
}
