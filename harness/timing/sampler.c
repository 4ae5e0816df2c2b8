#include "harness/timing/sampler.h"

#include "harness/check/launcher.h"
#include "harness/support/clock.h"
#include "harness/support/memory.h"
#include "harness/support/statistics.h"
#include "harness/timing/roofline.h"

#include <stdlib.h>

enum {
    BATCH = 12,         /* few enough that a launch of dozens of kernels cannot fill the queue */
    INTERVAL_FROM = 6,  /* the fewest samples that give a 95% interval */
    ROUND_SAMPLES = 48, /* the most, unless --min-samples asks for more */
};
_Static_assert(BATCH < (int)KP_MAX_SAMPLES, "a batch and its warm-up need events");
static const double PRECISION = 0.005;
static const double RESOLUTION_US = 0.064; /* two ticks of the event clock */
static const double SHORT_SECONDS = 0.002; /* under it, a launch is worth a warm-up */

static kp_status queue_sample(kp_trial *trial, bool cold, int number)
{
    const kp_backend *backend = trial->fixture->buffers.backend;
    if (cold)
        backend->gpu->flush_l2();
    backend->gpu->start_sample(number, true);
    const kp_status status = kp_trial_launch(trial);
    if (trial->waits)
        backend->finish();
    backend->gpu->end_sample(number);
    return status;
}

/* What ran on other streams counts too. A launcher that waits has left nothing there. */
static bool read_sample(kp_trial *trial, int number, bool blocked, double *us)
{
    const kp_span span = trial->fixture->buffers.backend->gpu->span(number);
    *us = span.us + (trial->waits ? 0 : span.late_us);
    return !blocked || kp_launcher_joins(trial, span);
}

bool kp_time_launch(kp_trial *trial, bool poisoned, double *us)
{
    kp_buffers *buffers = &trial->fixture->buffers;
    const kp_gpu *gpu = buffers->backend->gpu;
    gpu->use_stream(trial->stream);
    if (poisoned)
        kp_buffers_poison(buffers, trial->workspace_bytes, KP_POISON_NAN);
    else
        kp_buffers_restore(buffers);
    if (!trial->waits)
        gpu->block_stream(KP_BLOCK_SECONDS);
    const kp_status status = queue_sample(trial, true, 0);
    const bool blocked = gpu->release() && !trial->waits;
    return kp_trial_synchronize(trial, status) && read_sample(trial, 0, blocked, us);
}

/* No launch may find the right answer lying there. Poisoning would disturb a warm cache, so there
 * only an extra, untimed launch is poisoned, and judged. */
static kp_status queue_batch(kp_trial *trial, const kp_timing_plan *plan, int launches)
{
    kp_buffers *buffers = &trial->fixture->buffers;
    kp_status status = KP_OK;
    for (int i = 0; i < launches && status == KP_OK; i++) {
        if (plan->warm || i == 0)
            kp_buffers_restore(buffers);
        else
            kp_buffers_poison_again(buffers);
        status = queue_sample(trial, !plan->warm, i);
    }
    if (!plan->warm || buffers->exact || status != KP_OK)
        return status;
    kp_buffers_poison_again(buffers);
    return kp_trial_launch(trial);
}

bool kp_sample(kp_timing *timing, const kp_timing_plan *plan, size_t count)
{
    kp_trial *trial = timing->trial;
    kp_buffers *buffers = &trial->fixture->buffers;
    const kp_gpu *gpu = buffers->backend->gpu;
    const int warm_ups = plan->warm || trial->seconds < SHORT_SECONDS;
    const int launches = warm_ups + (count < BATCH ? (int)count : BATCH);

    gpu->use_stream(trial->stream);
    kp_buffers_poison(buffers, trial->workspace_bytes, KP_POISON_NAN);
    timing->unblocked = timing->unblocked || trial->waits;
    if (!timing->unblocked)
        gpu->block_stream(KP_BLOCK_SECONDS);
    const kp_status status = queue_batch(trial, plan, launches);
    if (!gpu->release())
        timing->unblocked = true;
    const bool throttled = gpu->throttled();
    if (!kp_trial_synchronize(trial, status) || !kp_trial_judge(trial, "in the timed launches, "))
        return false;

    for (int i = warm_ups; i < launches; i++) {
        timing->samples = kp_grow(timing->samples, timing->count, sizeof *timing->samples);
        if (!read_sample(trial, i, !timing->unblocked, &timing->samples[timing->count++]))
            return false;
        timing->throttled += throttled;
    }
    return true;
}

static bool is_precise(const double *samples, size_t count)
{
    const kp_estimate time = kp_estimate_median(samples, count);
    return count >= INTERVAL_FROM &&
           (time.high - time.low) / 2 <= fmax(PRECISION * time.median, RESOLUTION_US);
}

static void time_round(kp_timing *timing, const kp_timing_plan *plan, int round,
                       const kp_watcher *watcher)
{
    const size_t first = timing->count;
    const size_t least = (size_t)(plan->min_samples + KP_ROUNDS - 1) / KP_ROUNDS;
    const double end = kp_now() + plan->max_seconds / KP_ROUNDS;
    for (size_t taken = 0;; taken = timing->count - first) {
        const double affordable = fmin((end - kp_now()) / timing->trial->seconds, BATCH);
        if (taken >= least && taken > 0 &&
            (affordable < 1 || taken >= ROUND_SAMPLES ||
             is_precise(timing->samples + first, taken)))
            break;
        watcher->running(watcher->closure, timing->trial->impl);
        if (!kp_sample(timing, plan,
                       (size_t)fmax(fmax(affordable, 1), (double)least - (double)taken)))
            return;
    }
    timing->rounds[round] = kp_estimate_time(timing->samples + first, timing->count - first).median;
}

bool kp_time_rounds(kp_timing *timings, size_t count, const kp_timing_plan *plan,
                    const kp_watcher *watcher)
{
    size_t order[KP_MAX_VARIANTS] = {0};
    for (int round = 0; count && round < KP_ROUNDS; round++) {
        kp_buffers *buffers = &timings[0].trial->fixture->buffers;
        const uint64_t seed = kp_random_bits(buffers->instance->seed, round);
        kp_buffers_move(buffers, seed);
        for (size_t i = 0; i < count; i++) {
            const size_t other = (size_t)kp_random_below(~seed, (int64_t)i, (int64_t)i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        for (size_t i = 0; i < count; i++) {
            kp_timing *timing = &timings[order[i]];
            if (kp_trial_still_passes(timing->trial))
                time_round(timing, plan, round, watcher);
            if (timing->trial->verdict == KP_CRASH)
                return false;
        }
    }
    return true;
}

/* To the nanosecond, which is finer than the clock. */
static cJSON *duration(double us)
{
    return cJSON_CreateNumber(round(us * 1e3) / 1e3);
}

static cJSON *durations(const double *values, size_t count)
{
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(array, duration(values[i]));
    return array;
}

static kp_operands operands_of(const kp_trial *trial)
{
    const kp_host_tensor *tensors = trial->fixture->buffers.instance->tensors;
    const kp_host_tensor *largest = NULL;
    for (const kp_host_tensor *tensor = tensors; tensor < tensors + KP_MAX_TENSORS; tensor++)
        if (tensor->read && !tensor->written && (!largest || tensor->count > largest->count))
            largest = tensor;
    const size_t bytes = largest ? kp_dtype_size(largest->dtype) : sizeof(float);
    const kp_dtype declared =
        trial->build->computes_in ? trial->build->computes_in : trial->build->accumulates_in;
    if (largest && (bytes < sizeof(float) || (largest->dtype == KP_F64 && !declared)))
        return (kp_operands){largest->dtype, declared != KP_F32};
    return (kp_operands){declared, declared != KP_F32};
}

cJSON *kp_timing_json(const kp_timing *timing, const kp_work *work, const cJSON *environment)
{
    const kp_estimate estimate = kp_estimate_time(timing->samples, timing->count);
    cJSON *time = cJSON_CreateObject();
    kp_json_set(time, "median_us", duration(estimate.median));
    kp_json_set(time, "low_us", duration(estimate.low));
    kp_json_set(time, "high_us", duration(estimate.high));
    kp_add_roofline(time, estimate.median, work, operands_of(timing->trial), environment);
    cJSON_AddBoolToObject(time, "held", !timing->unblocked);
    if (timing->trial->stream != KP_OWN_STREAM)
        cJSON_AddStringToObject(
            time, "stream", timing->trial->stream == KP_LEGACY_STREAM ? "legacy" : "per-thread");
    if (timing->fresh_inputs)
        cJSON_AddTrueToObject(time, "fresh_inputs");
    cJSON_AddNumberToObject(time, "throttled", (double)timing->throttled);
    if (timing->trial->kernels)
        kp_json_set(time, "kernels", cJSON_Duplicate(timing->trial->kernels, true));
    kp_json_set(time, "rounds_us", durations(timing->rounds, KP_ROUNDS));
    kp_json_set(time, "samples_us", durations(timing->samples, timing->count));
    return time;
}

void kp_timing_free(kp_timing *timing)
{
    free(timing->samples);
    *timing = (kp_timing){0};
}
