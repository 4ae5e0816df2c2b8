/* A row's launches all have the same inputs, so a variant that remembers results is timed too fast.
 * Its first launch on inputs that it has never seen shows that: it is wrong, or it is slower. */
#ifndef HARNESS_TIMING_FRESH_INPUTS_H
#define HARNESS_TIMING_FRESH_INPUTS_H

#include "harness/timing/sampler.h"

/* What the case's inputs were made from. */
/* How the reason ends for a variant whose results are right, and whose times give it away. */
#define KP_CACHES_RESULTS "it caches results, or skips work that it finds done"

typedef struct {
    const kp_values *values;
    const kp_sources *sources;
} kp_recipe;

/* For the trials of one fixture on a GPU; their timings may have no samples. A variant fails if it
 * is wrong on fresh inputs, or always faster the second time. One that is only faster on the case's
 * own inputs gets the times of the fresh ones. The device is left with other inputs: upload them
 * again before another launch. Stops at a crash, and returns false. */
bool kp_try_fresh_inputs(kp_timing *timings, size_t count, const kp_recipe *recipe,
                         const kp_watcher *watcher);

#endif
