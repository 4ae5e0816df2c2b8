/* Checks the elements outside a sample too. The variants' whole outputs are compared with those of
 * one of them, and the elements that differ most go to the reference, which alone decides. */
#ifndef HARNESS_RUN_CROSS_CHECK_H
#define HARNESS_RUN_CROSS_CHECK_H

#include "harness/timing/sampler.h"

/* Of the back end's memory, for a copy of the outputs. */
size_t kp_cross_check_bytes(const kp_instance *instance);

/* The trials share a fixture. The first `selected` have been checked; the others are only there to
 * be compared with, and not all of them need be launched. It stops at a crash. */
bool kp_cross_check(kp_trial *const *trials, size_t count, size_t selected, char *room,
                    const kp_watcher *watcher, kp_error *error);

#endif
