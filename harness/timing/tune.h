/* Searches a variant's knobs. Every setting is checked before it is timed. */
#ifndef HARNESS_TIMING_TUNE_H
#define HARNESS_TIMING_TUNE_H

#include "harness/timing/sampler.h"

enum { KP_MAX_SETTINGS = 512 };

typedef struct {
    int32_t of[KP_MAX_KNOBS];
} kp_setting;

/* Lists the settings to try: the default first, the rest in seeded order. A knob that is not zero
 * in `fixed` keeps that value. Returns how many, at most KP_MAX_SETTINGS. */
size_t kp_list_settings(const kp_impl *impl, const kp_setting *fixed, uint64_t seed,
                        kp_setting *settings);

/* Which settings go on after a round: those within `margin` of the fastest. Returns how many.
 * A time of infinity marks one that is out. */
size_t kp_drop_losers(double *times, size_t count, double margin);

/* `trial` has been checked under the first setting. It becomes the checked trial of the fastest
 * setting, yet to be timed; or of the first setting that is wrong, since that is a bug in the
 * variant. Returns a row's "tuning". */
cJSON *kp_tune(kp_trial *trial, const kp_setting *settings, size_t count,
               const kp_timing_plan *plan, double seconds, const kp_watcher *watcher);

#endif
