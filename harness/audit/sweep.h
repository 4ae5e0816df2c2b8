/* Gives an operation of one argument every bit pattern. A 16-bit input gets all 2^16. A 32-bit one
 * gets every upper half, with seeded lower halves; or, in the full suite, all 2^32, in steps. */
#ifndef HARNESS_AUDIT_SWEEP_H
#define HARNESS_AUDIT_SWEEP_H

#include "harness/timing/sampler.h"

/* Sets the size of one step in `values`. False if the operation cannot be swept under them, or its
 * size cannot be that large. */
bool kp_sweep_values(const kp_op *op, bool full, kp_values *values);
/* Whether values from that function stand for all 2^32 patterns. */
bool kp_sweep_is_full(const kp_op *op, const kp_values *values);

/* Overwrites the instance's input step by step, judges every element, and gives a row's "audit". */
bool kp_sweep(kp_trial *trial, kp_instance *instance, const kp_watcher *watcher, cJSON **audit,
              kp_error *error);

#endif
