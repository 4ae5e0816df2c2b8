/* --exhaustive: every element of every output goes to the reference. */
#ifndef HARNESS_RUN_EXHAUSTIVE_H
#define HARNESS_RUN_EXHAUSTIVE_H

#include "harness/timing/sampler.h"

/* The trials share a fixture, and have been checked on its samples. It stops at a crash. */
bool kp_check_exhaustively(kp_trial *const *trials, size_t count, const kp_watcher *watcher,
                           kp_error *error);

#endif
