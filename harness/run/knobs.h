/* Knob settings, from the user's words and from rows. */
#ifndef HARNESS_RUN_KNOBS_H
#define HARNESS_RUN_KNOBS_H

#include "harness/timing/tune.h"

/* Gives each of the variant's knobs its last value among the KNOB=VALUE `pairs`, or else 0. Refuses
 * a value that the knob does not have. */
bool kp_fixed_knobs(const kp_op *op, const kp_impl *impl, const kp_strings *pairs,
                    int32_t fixed[KP_MAX_KNOBS], kp_error *error);

/* From a row's "knobs". */
kp_setting kp_setting_of(const kp_impl *impl, const cJSON *knobs);

#endif
