/* Times that the GPU cannot have taken. docs/timing.md gives the rule in words. */
#ifndef HARNESS_RESULTS_IMPOSSIBLE_H
#define HARNESS_RESULTS_IMPOSSIBLE_H

#include "harness/support/json.h"

#define KP_IMPOSSIBLE_TIME                                                                     \
    "its time is far under its roofline time: it skips work, or its operation overstates the " \
    "least work"

/* The highest of the bandwidths that a run measured; NaN if it measured none. */
double kp_peak_gb_s(const cJSON *environment);

/* From the row's figures alone, so that it holds for every stored file. */
bool kp_time_is_impossible(const cJSON *row, const cJSON *environment);

#endif
