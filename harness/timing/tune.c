#include "harness/timing/tune.h"

#include "harness/support/clock.h"
#include "harness/support/memory.h"
#include "harness/support/statistics.h"

#include <stdlib.h>

/* Each round takes more samples, at other offsets, of the settings that are still close. */
static const struct {
    size_t samples;
    double margin;
} rounds[] = {{4, 0.10}, {8, 0.03}, {12, 0.01}};

/* What another setting must gain over the default, so that noise does not move it. */
static const double WORTH_CHANGING = 0.003;

size_t kp_list_settings(const kp_impl *impl, const kp_setting *fixed, uint64_t seed,
                        kp_setting *settings)
{
    uint64_t all = 1;
    for (size_t k = 0; k < impl->knob_count; k++)
        all *= fixed->of[k] ? 1 : kp_knob_size(&impl->knobs[k]);
    /* A prime stride larger than any knob visits every combination once. */
    static const uint64_t primes[] = {7919, 104729, 1299709, 15485863};
    const uint64_t stride = primes[seed % KP_COUNT(primes)];
    const size_t count = all < KP_MAX_SETTINGS ? all : KP_MAX_SETTINGS;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = i * stride % all;
        settings[i] = *fixed;
        for (size_t k = 0; k < impl->knob_count; k++) {
            if (fixed->of[k])
                continue;
            const size_t size = kp_knob_size(&impl->knobs[k]);
            settings[i].of[k] = impl->knobs[k].values[number % size];
            number /= size;
        }
    }
    return count;
}

static size_t fastest(const double *times, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (times[i] < times[best])
            best = i;
    return best;
}

size_t kp_drop_losers(double *times, size_t count, double margin)
{
    const double limit = times[fastest(times, count)] * (1 + margin);
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (times[i] > limit)
            times[i] = HUGE_VAL;
        left += times[i] < HUGE_VAL;
    }
    return left;
}

typedef struct {
    kp_trial trial;
    kp_timing timing;
} candidate;

static double median_us(const candidate *c)
{
    return kp_estimate_median(c->timing.samples, c->timing.count).median;
}

static cJSON *tuning_json(const candidate *candidates, size_t count)
{
    cJSON *tuning = cJSON_CreateArray();
    for (const candidate *c = candidates; c < candidates + count; c++) {
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddItemToArray(tuning, entry);
        kp_json_set(entry, "knobs", kp_knobs_json(c->trial.impl, c->trial.knobs));
        cJSON_AddStringToObject(entry, "verdict", kp_verdict_name(c->trial.verdict));
        if (kp_trial_still_passes(&c->trial) && c->timing.count)
            kp_json_set_figure(entry, "median_us", median_us(c));
    }
    return tuning;
}

/* Returns its time so far, or infinity if it is out. */
static double time_candidate(candidate *c, size_t round, const kp_timing_plan *plan)
{
    c->timing.trial = &c->trial;
    return kp_trial_still_passes(&c->trial) && kp_sample(&c->timing, plan, rounds[round].samples)
               ? median_us(c)
               : HUGE_VAL;
}

cJSON *kp_tune(kp_trial *trial, const kp_setting *settings, size_t count,
               const kp_timing_plan *plan, double seconds, const kp_watcher *watcher)
{
    kp_fixture *fixture = trial->fixture;
    const double start = kp_now();
    candidate *candidates = kp_alloc(count, sizeof *candidates);
    double *times = kp_alloc(count, sizeof *times);
    candidate *wrong = NULL;
    size_t tried = 0;
    for (; tried < count && !wrong && (!tried || kp_now() - start < 0.7 * seconds); tried++) {
        candidate *c = &candidates[tried];
        watcher->running(watcher->closure, trial->impl);
        if (tried == 0) {
            c->trial = *trial;
        } else {
            kp_trial_start(&c->trial, trial->impl, settings[tried].of, fixture->buffers.backend,
                           fixture->buffers.instance);
            c->trial.fixture = fixture;
            if (kp_trial_still_passes(&c->trial))
                kp_trial_check(&c->trial);
        }
        times[tried] = time_candidate(c, 0, plan);
        wrong = kp_verdict_is_bad(c->trial.verdict) ? c : NULL;
    }

    for (size_t round = 1; round < KP_COUNT(rounds) && !wrong && kp_now() - start < seconds &&
                           kp_drop_losers(times, tried, rounds[round - 1].margin) > 1;
         round++) {
        kp_buffers_move(&fixture->buffers,
                        kp_random_bits(fixture->buffers.instance->seed, -(int64_t)round));
        for (size_t i = 0; i < tried && !wrong; i++) {
            watcher->running(watcher->closure, trial->impl);
            if (times[i] < HUGE_VAL)
                times[i] = time_candidate(&candidates[i], round, plan);
            wrong = kp_verdict_is_bad(candidates[i].trial.verdict) ? &candidates[i] : NULL;
        }
    }

    times[0] *= 1 - WORTH_CHANGING;
    candidate *chosen = wrong ? wrong : &candidates[fastest(times, tried)];
    cJSON *tuning = tuning_json(candidates, tried);
    *trial = chosen->trial;
    chosen->trial.kernels = NULL;
    for (size_t i = 0; i < tried; i++) {
        kp_trial_free(&candidates[i].trial);
        kp_timing_free(&candidates[i].timing);
    }
    free(candidates);
    free(times);
    return tuning;
}
