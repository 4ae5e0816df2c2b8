/* Times the variants of one case, in shuffled rounds, and checks what the timed launches wrote. */
#ifndef HARNESS_TIMING_SAMPLER_H
#define HARNESS_TIMING_SAMPLER_H

#include "harness/check/trial.h"

enum { KP_ROUNDS = 5 };

typedef struct {
    bool warm; /* L2 is not emptied before a sample */
    int64_t min_samples;
    double max_seconds; /* for one row, once it has its least samples */
} kp_timing_plan;

typedef struct {
    kp_trial *trial;
    double *samples; /* microseconds */
    size_t count;
    double rounds[KP_ROUNDS]; /* each round's time */
    size_t throttled;
    bool unblocked;    /* so that gaps on the host may be in its samples */
    bool fresh_inputs; /* each sample is a first launch on other inputs */
} kp_timing;

/* Told before each stretch of a variant's launches, so that a crash or hang can be laid to it. */
typedef struct {
    void (*running)(void *closure, const kp_impl *impl);
    void *closure;
} kp_watcher;

/* Both return whether the trial still passes. */

/* Adds up to `count` samples, queued behind one blocking kernel, and judges the last. */
bool kp_sample(kp_timing *timing, const kp_timing_plan *plan, size_t count);
/* One sample on a cold L2, with no warm-up, and not judged. Unless they are `poisoned`, outputs and
 * workspace are as its own last launch left them. */
bool kp_time_launch(kp_trial *trial, bool poisoned, double *us);

/* Stops at a crash, after which the GPU is of no more use, and returns false. */
bool kp_time_rounds(kp_timing *timings, size_t count, const kp_timing_plan *plan,
                    const kp_watcher *watcher);

/* A row's "time", with the roofline time that `work` has under an environment's "limits". */
cJSON *kp_timing_json(const kp_timing *timing, const kp_work *work, const cJSON *environment);

void kp_timing_free(kp_timing *timing);

#endif
