/* The range of an axis, and round values to mark on it. */
#ifndef HARNESS_PLOT_TICKS_H
#define HARNESS_PLOT_TICKS_H

#include "harness/plot/chart.h"

enum { KP_MAX_TICKS = 16 };

typedef struct {
    double from, to;
    double values[KP_MAX_TICKS];
    size_t count;
} kp_ticks;

/* For an axis of numbers whose data run from `least` to `most`: at most `room` ticks. */
kp_ticks kp_choose_ticks(const kp_axis *axis, double least, double most, size_t room);
kp_brief kp_tick_text(const kp_axis *axis, double value);

#endif
