#include "harness/plot/ticks.h"

#include <math.h>

static void add_tick(kp_ticks *ticks, double value)
{
    if (value >= ticks->from && value <= ticks->to && ticks->count < KP_MAX_TICKS)
        ticks->values[ticks->count++] = value;
}

/* 1, 2, 5, 10, 20, ... for the places 0, 1, 2, ... and likewise below 0. */
static double round_value(int place)
{
    static const double steps[] = {1, 2, 5};
    const int decade = (int)floor(place / 3.0);
    return steps[place - 3 * decade] * pow(10, decade);
}

static void add_even_ticks(kp_ticks *ticks, size_t room, double least_step)
{
    const double wanted = fmax((ticks->to - ticks->from) / (double)room, least_step);
    int place = 3 * (int)floor(log10(wanted));
    while (round_value(place) < wanted)
        place++;
    const double step = round_value(place);
    for (size_t i = 0; i <= room; i++)
        add_tick(ticks, (ceil(ticks->from / step) + (double)i) * step);
}

static void add_powers(kp_ticks *ticks, size_t room, double base)
{
    const double first = log(ticks->from) / log(base);
    const double span = log(ticks->to) / log(base) - first;
    const double stride = ceil(span / (double)room);
    for (size_t i = 0; i <= room; i++)
        add_tick(ticks, pow(base, (ceil(first / stride) + (double)i) * stride));
}

static kp_ticks logarithmic_ticks(const kp_axis *axis, double least, double most, size_t room)
{
    /* A flat series gets a range that shows it as flat. */
    const double least_margin = axis->kind == KP_AXIS_TIME ? 1.1 : 1.6;
    const double margin = fmax(pow(most / least, 0.06), least_margin);
    kp_ticks ticks = {.from = least / margin, .to = most * margin};
    const double decades = log10(ticks.to / ticks.from);
    if (axis->kind == KP_AXIS_BYTES)
        add_powers(&ticks, room, 2);
    else if (decades < 0.8)
        add_even_ticks(&ticks, room - 1, 0);
    else if (3 * decades > (double)room + 1)
        add_powers(&ticks, room, 10);
    else
        for (int place = 3 * (int)floor(log10(ticks.from)); round_value(place) < ticks.to; place++)
            add_tick(&ticks, round_value(place));
    return ticks;
}

kp_ticks kp_choose_ticks(const kp_axis *axis, double least, double most, size_t room)
{
    if (!(least <= most))
        least = most = 1;
    if (kp_axis_is_logarithmic(axis))
        return logarithmic_ticks(axis, least, most, room);

    kp_ticks ticks = {.to = most > 1e-100 ? 1.06 * most : 1};
    if (axis->kind == KP_AXIS_SHARE)
        ticks.to = fmax(1.04, ticks.to);
    if (axis->kind == KP_AXIS_NUMBER) {
        const double margin = fmax(0.01 * (most - least), fmax(0.5, 1e-6 * fabs(most)));
        ticks = (kp_ticks){.from = least - margin, .to = most + margin};
    }
    add_even_ticks(&ticks, room, axis->kind == KP_AXIS_NUMBER ? 1 : 0);
    return ticks;
}

kp_brief kp_tick_text(const kp_axis *axis, double value)
{
    if (axis->kind == KP_AXIS_SHARE)
        return kp_brief_format("%g%%", 100 * value);
    if (axis->kind == KP_AXIS_BYTES)
        return kp_bytes_text(value);
    if (axis->kind == KP_AXIS_TIME)
        return value < 999.9     ? kp_brief_format("%g µs", value)
               : value < 999.9e3 ? kp_brief_format("%g ms", value / 1e3)
                                 : kp_brief_format("%g s", value / 1e6);
    if (value == 0 || (fabs(value) > 0.009 && fabs(value) < 1e6))
        return kp_brief_format("%g", value + 0.0);
    const double exponent = floor(log10(fabs(value)) + 1e-9);
    return kp_brief_format("%.3ge%g", value / pow(10, exponent), exponent);
}
