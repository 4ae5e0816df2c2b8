#include "harness/timing/fresh_inputs.h"

#include "harness/support/buffer.h"
#include "harness/support/memory.h"
#include "harness/support/statistics.h"

#include <stdlib.h>

/* A stale result is wrong nearly everywhere, so few elements show it. */
enum { JUDGED_ELEMENTS = 1024 };
static const double SLOWER = 1.12;
/* Between single launches. Those of a launcher that waits include the host's noise. */
static const double NOISE_US = 1;
static const double HOST_NOISE_US = 20;
/* From here on, a row's median does for the time of a single launch. */
static const double LONG_US = 1000;

typedef struct {
    kp_instance instance;
    kp_expected expected[KP_MAX_TENSORS];
} inputs;

typedef struct {
    kp_timing *timing;
    bool suspect;   /* it has been slower on all the fresh inputs so far */
    double seen_us; /* on the case's own inputs */
    double first_us[KP_ROUNDS], again_us[KP_ROUNDS];
} evidence;

static bool expect_few(kp_expected *expected, const kp_instance *instance, size_t tensor,
                       kp_error *error)
{
    const int64_t all = instance->tensors[tensor].count;
    const int64_t count = all < JUDGED_ELEMENTS ? all : JUDGED_ELEMENTS;
    int64_t indices[JUDGED_ELEMENTS];
    for (int64_t i = 0; i < count; i++)
        indices[i] = i * (all / count) + kp_random_below(instance->seed, i, all / count);
    const kp_expected none = {.tensor = tensor, .indices = indices};
    return kp_expect_others(expected, instance, &none, indices, count, error);
}

/* The structure comes from the case's own seed, so that shapes and derived values are the same. */
static bool make_inputs(inputs *fresh, const kp_instance *own, const kp_recipe *recipe, int draw)
{
    kp_instance *instance = &fresh->instance;
    kp_error no_room;
    if (!kp_instance_shape(instance, own->op, recipe->values, recipe->sources, own->seed, &no_room))
        return false;
    instance->seed = kp_random_bits(~own->seed, draw);
    bool ok = kp_instance_fill(instance, recipe->sources, &no_room);
    /* Only the verdict is wanted, not the total error. */
    free(instance->unrounded_args);
    instance->unrounded_args = NULL;
    for (size_t t = 0; ok && t < own->op->tensor_count; t++)
        if (instance->tensors[t].written)
            ok = expect_few(&fresh->expected[t], instance, t, &no_room);
    return ok;
}

static void free_inputs(inputs *fresh)
{
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        kp_expected_free(&fresh->expected[t]);
    kp_instance_free(&fresh->instance);
}

static bool fits_twice(const kp_instance *instance)
{
    double bytes = 0;
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &instance->tensors[t];
        bytes += tensor->data ? (double)tensor->bytes * (tensor->unrounded ? 3 : 1) : 0;
    }
    return 2 * bytes <= (double)kp_host_capacity();
}

/* Making every input twice would add half to the time of a suite, so the program's own variants
 * are tried only on the small cases of `check`, which has no samples. */
static bool is_tried(const kp_timing *timing)
{
    return kp_trial_still_passes(timing->trial) &&
           (timing->trial->impl->origin != &kp_plugin_entry_point || timing->count == 0);
}

static bool is_slower(const evidence *e, double us, double than_us)
{
    return us > SLOWER * than_us + (e->timing->trial->waits ? HOST_NOISE_US : NOISE_US);
}

/* The first of the two launches is a warm-up. */
static bool time_own_inputs(evidence *e)
{
    const kp_timing *timing = e->timing;
    e->seen_us = kp_estimate_median(timing->samples, timing->count).median;
    return e->seen_us >= LONG_US || (kp_time_launch(timing->trial, true, &e->seen_us) &&
                                     kp_time_launch(timing->trial, false, &e->seen_us));
}

static void time_fresh_inputs(evidence *e, kp_fixture *fixture, int draw)
{
    kp_trial *trial = e->timing->trial;
    kp_trial other = *trial;
    other.fixture = fixture;
    other.judged = false;
    const bool right =
        kp_time_launch(&other, true, &e->first_us[draw]) && kp_trial_judge(&other, "");
    e->suspect = right && is_slower(e, e->first_us[draw], e->seen_us) &&
                 kp_time_launch(&other, false, &e->again_us[draw]);
    if (kp_trial_still_passes(&other))
        return;
    if (other.judged)
        trial->findings = other.findings;
    kp_trial_end(trial, other.verdict,
                 "on fresh inputs, as when it keeps something from an earlier launch: %s",
                 other.reason.message);
}

static bool crashed(const evidence *all, size_t count)
{
    for (const evidence *e = all; e < all + count; e++)
        if (e->timing->trial->verdict == KP_CRASH)
            return true;
    return false;
}

/* Returns whether a suspect is left. */
static bool try_draw(evidence *all, size_t count, const kp_recipe *recipe, int draw,
                     const kp_watcher *watcher)
{
    kp_fixture fixture = *all->timing->trial->fixture;
    inputs fresh = {0};
    watcher->running(watcher->closure, NULL);
    const bool made = make_inputs(&fresh, fixture.buffers.instance, recipe, draw);
    if (made) {
        memcpy(fixture.expected, fresh.expected, sizeof fresh.expected);
        fixture.buffers.instance = &fresh.instance;
        kp_buffers_upload(&fixture.buffers);
    }
    bool left = false;
    for (evidence *e = all; made && e < all + count && !crashed(all, count); e++) {
        if (!e->suspect)
            continue;
        watcher->running(watcher->closure, e->timing->trial->impl);
        time_fresh_inputs(e, &fixture, draw);
        left = left || e->suspect;
    }
    free_inputs(&fresh);
    return left && !crashed(all, count);
}

/* A cache that is full, or an honest kernel whose work depends on its inputs, is as slow the second
 * time. They cannot be told apart, so that is no failure. */
static void conclude(const evidence *e)
{
    kp_timing *timing = e->timing;
    int remembered = 0;
    for (int draw = 0; draw < KP_ROUNDS; draw++)
        remembered += is_slower(e, e->first_us[draw], e->again_us[draw]);
    if (remembered >= KP_ROUNDS - 1) {
        kp_trial_end(timing->trial, KP_FAIL,
                     "it takes %.1f us on fresh inputs and %.1f us when they come again: %s",
                     kp_estimate_median(e->first_us, KP_ROUNDS).median,
                     kp_estimate_median(e->again_us, KP_ROUNDS).median, KP_CACHES_RESULTS);
    } else if (timing->count >= KP_ROUNDS) {
        memcpy(timing->samples, e->first_us, sizeof e->first_us);
        memcpy(timing->rounds, e->first_us, sizeof e->first_us);
        timing->count = KP_ROUNDS;
        timing->throttled = timing->throttled < KP_ROUNDS ? timing->throttled : KP_ROUNDS;
        timing->fresh_inputs = true;
    }
}

bool kp_try_fresh_inputs(kp_timing *timings, size_t count, const kp_recipe *recipe,
                         const kp_watcher *watcher)
{
    if (count == 0)
        return true;
    const kp_buffers *buffers = &timings->trial->fixture->buffers;
    if (buffers->exact || !fits_twice(buffers->instance))
        return true;
    evidence *all = kp_alloc(count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i].timing = &timings[i];

    bool left = false;
    for (evidence *e = all; e < all + count && !crashed(all, count); e++) {
        watcher->running(watcher->closure, e->timing->trial->impl);
        e->suspect = is_tried(e->timing) && time_own_inputs(e);
        left = left || e->suspect;
    }
    for (int draw = 0; left && draw < KP_ROUNDS; draw++)
        left = !crashed(all, count) && try_draw(all, count, recipe, draw, watcher);
    for (const evidence *e = all; left && e < all + count; e++)
        if (e->suspect)
            conclude(e);
    const bool finished = !crashed(all, count);
    free(all);
    return finished;
}
