/* A launch on other inputs of the same shapes, straight after a variant's own launches and on the
 * workspace that they left. While the inputs stay the same, whatever a variant keeps from its last
 * launch is right, and saves it time; here it is wrong. */
#ifndef HARNESS_CHECK_SECOND_INPUTS_H
#define HARNESS_CHECK_SECOND_INPUTS_H

#include "harness/check/trial.h"

typedef struct {
    kp_instance instance;
    kp_expected expected[KP_MAX_TENSORS];
} kp_second_inputs;

/* Start it zeroed, and free it even after a failure. It stays empty where the inputs are too large
 * to hold twice. */
bool kp_second_inputs_make(kp_second_inputs *second, const kp_instance *first,
                           const kp_values *values, kp_error *error);
void kp_second_inputs_free(kp_second_inputs *second);

/* For a trial that has been checked. Returns whether it still passes, as it does with none. */
bool kp_second_inputs_check(kp_second_inputs *second, kp_trial *trial);

#endif
