#include "harness/run/execute.h"

#include "harness/audit/audit.h"
#include "harness/audit/sweep.h"
#include "harness/run/cross_check.h"
#include "harness/run/execution.h"
#include "harness/run/exhaustive.h"
#include "harness/support/buffer.h"
#include "harness/timing/fresh_inputs.h"
#include "harness/timing/tune.h"

#include <stdlib.h>

static bool write_outputs(const kp_execution *x, kp_error *error)
{
    const kp_strings *outputs = &x->executor->names->outputs;
    bool ok = true;
    for (size_t i = 0; ok && i < outputs->count; i++) {
        const char *path = NULL;
        const int t = kp_named_tensor(x->instance.op, outputs->items[i], &path, error);
        if (t < 0)
            return false;
        const kp_host_tensor *tensor = &x->instance.tensors[t];
        void *data = kp_buffer(tensor->bytes);
        if (!data)
            return kp_fail(error, KP_EXIT_MACHINE, "the host has no room for %s", path);
        x->executor->backend->download(data, x->fixture.buffers.placed[t], tensor->bytes);
        ok = kp_npy_write(path, &tensor->shape, tensor->dtype, data, error);
        free(data);
    }
    return ok;
}

static bool try_fresh_inputs(const kp_execution *x, kp_timing *timings, size_t count)
{
    const kp_recipe recipe = {&x->job->values, &x->sources};
    return kp_try_fresh_inputs(timings, count, &recipe, &x->executor->watcher);
}

/* A cache that gives right results shows only in the time, which `check` takes for this alone. */
static void check_for_cache(kp_execution *x, kp_trial *trial)
{
    if (x->executor->settings->mode == KP_CHECK && x->executor->backend->gpu &&
        x->instance.op->cases[x->job->use_case].uses & KP_SMOKE && !x->job->many_rows &&
        try_fresh_inputs(x, &(kp_timing){.trial = trial}, 1))
        kp_buffers_upload(&x->fixture.buffers);
}

/* One launch under each other setting. The first that is wrong becomes the row. */
static void check_other_settings(const kp_execution *x, kp_variant_run *v)
{
    const kp_backend *backend = x->executor->backend;
    for (size_t i = 0; i < v->setting_count && kp_trial_still_passes(&v->trial); i++) {
        if (memcmp(v->settings[i].of, v->trial.knobs, sizeof v->trial.knobs) == 0)
            continue;
        kp_trial other;
        kp_execution_announce(x, v->trial.impl);
        kp_trial_start(&other, v->trial.impl, v->settings[i].of, backend, &x->instance);
        other.fixture = v->trial.fixture;
        other.stream = v->trial.stream;
        if (other.verdict != KP_SKIP && kp_trial_run(&other, KP_POISON_NAN, KP_SHUFFLED))
            kp_trial_judge(&other, "");
        if (!kp_verdict_is_bad(other.verdict))
            continue;
        kp_trial_free(&v->trial);
        v->trial = other;
    }
}

/* Everything that a variant does alone. */
static bool try_alone(kp_execution *x, kp_variant_run *v, kp_error *error)
{
    const kp_settings *settings = x->executor->settings;
    const kp_watcher *watcher = &x->executor->watcher;
    kp_trial *trial = &v->trial;
    if (settings->mode == KP_EVAL)
        return !kp_trial_run(trial, KP_POISON_NAN, KP_FORWARD) || write_outputs(x, error);
    if (x->job->sweep)
        return kp_sweep(trial, &x->instance, watcher, &v->audit, error);
    if (settings->mode == KP_PROFILE || kp_execution_has_one_launch(x) || x->job->end_setting) {
        if (kp_trial_run_counted(trial, KP_POISON_NAN) && kp_trial_judge(trial, "") &&
            kp_second_inputs_check(&x->second, trial))
            check_other_settings(x, v);
        return true;
    }

    const bool passes = kp_trial_check(trial) && kp_second_inputs_check(&x->second, trial);
    if (settings->mode == KP_AUDIT && trial->judged && trial->verdict != KP_CRASH)
        v->audit = kp_audit(trial, watcher);
    if (passes && settings->mode == KP_CHECK)
        check_other_settings(x, v);
    if (kp_trial_still_passes(trial))
        check_for_cache(x, trial);
    if (!passes || !kp_execution_is_timed(x))
        return true;
    if (x->job->optional && trial->seconds > settings->timeout / KP_ROUNDS)
        kp_trial_end(trial, KP_SKIP,
                     "a launch takes %.3g s on this GPU: raise --timeout to time it",
                     trial->seconds);
    else if (v->setting_count > 1)
        v->tuning = kp_tune(trial, v->settings, v->setting_count, &settings->timing,
                            settings->tune_seconds, watcher);
    return true;
}

static void time_together(kp_execution *x)
{
    const kp_executor *executor = x->executor;
    kp_timing timings[KP_MAX_VARIANTS];
    kp_variant_run *timed[KP_MAX_VARIANTS];
    size_t count = 0;
    for (kp_variant_run *v = x->variants; v < x->variants + x->count; v++) {
        if (!kp_trial_still_passes(&v->trial))
            continue;
        timings[count] = (kp_timing){.trial = &v->trial};
        timed[count++] = v;
    }
    kp_range_push(executor->backend, "time");
    const bool finished =
        kp_time_rounds(timings, count, &executor->settings->timing, &executor->watcher) &&
        try_fresh_inputs(x, timings, count);
    kp_range_pop(executor->backend);

    if (finished)
        kp_execution_announce(x, NULL);
    const kp_work work = finished && count ? kp_instance_work(&x->instance) : (kp_work){0};
    for (size_t i = 0; i < count; i++) {
        if (finished && kp_trial_still_passes(&timed[i]->trial))
            kp_execution_report(x, timed[i],
                                kp_timing_json(&timings[i], &work, executor->environment));
        else if (finished || timed[i]->trial.verdict == KP_CRASH)
            kp_execution_report(x, timed[i], NULL);
        kp_timing_free(&timings[i]);
    }
}

/* For the variants that still pass, the elements outside the samples. */
static bool check_whole_outputs(kp_execution *x, bool *crashed, kp_error *error)
{
    const kp_watcher *watcher = &x->executor->watcher;
    kp_variant_run *passing[KP_MAX_VARIANTS];
    kp_trial *trials[KP_MAX_VARIANTS];
    size_t count = 0;
    /* The first output is compared with all the others, so it should be of full precision. */
    for (int round = 0; round < 3; round++)
        for (kp_variant_run *v = x->variants; v < x->variants + x->count + x->others; v++) {
            const bool declares = v->trial.build->computes_in || v->trial.build->accumulates_in;
            if (round != (v < x->variants + x->count ? declares : 2) ||
                !kp_trial_still_passes(&v->trial))
                continue;
            passing[count] = v;
            trials[count++] = &v->trial;
        }
    const size_t selected = count - x->others;
    char *room = kp_execution_compare_room(x);
    bool ok = true;
    if (kp_execution_is_exhaustive(x))
        ok = kp_check_exhaustively(trials, count, watcher, error);
    else if (room)
        ok = kp_cross_check(trials, count, selected, room, watcher, error);

    for (size_t i = 0; i < count; i++)
        *crashed = *crashed || trials[i]->verdict == KP_CRASH;
    for (size_t i = 0; ok && i < count; i++) {
        const bool finished =
            i < selected && !(kp_execution_is_timed(x) && kp_trial_still_passes(trials[i]));
        if (*crashed ? trials[i]->verdict == KP_CRASH : finished)
            kp_execution_report(x, passing[i], NULL);
    }
    return ok;
}

static bool run_variants(kp_execution *x, kp_error *error)
{
    bool ok = true;
    bool crashed = false;
    kp_range_push(x->executor->backend, "check");
    for (kp_variant_run *v = x->variants; ok && !crashed && v < x->variants + x->count; v++) {
        kp_execution_announce(x, v->trial.impl);
        ok = try_alone(x, v, error);
        crashed = v->trial.verdict == KP_CRASH;
        if (ok && !((kp_execution_is_timed(x) || x->sampled) && kp_trial_still_passes(&v->trial)))
            kp_execution_report(x, v, NULL);
    }
    if (ok && !crashed && x->sampled)
        ok = check_whole_outputs(x, &crashed, error);
    kp_range_pop(x->executor->backend);
    if (ok && !crashed && kp_execution_is_timed(x))
        time_together(x);
    return ok;
}

bool kp_execute(const kp_executor *executor, const kp_job *job, kp_error *error)
{
    const kp_op *op = &executor->catalog->ops[job->op];
    kp_execution x = {.executor = executor, .job = job};

    /* Nobody asked for a derived case, so it gets less time. */
    if (executor->backend->interpreter)
        executor->backend->interpreter->set_timeout(executor->settings->timeout /
                                                    (job->many_rows ? 10 : 1));
    char *range = kp_format("%s:%s", op->about.name, op->cases[job->use_case].name);
    kp_range_push(executor->backend, range);
    free(range);
    kp_range_push(executor->backend, "inputs");
    bool ok = kp_execution_set_up(&x, error);
    kp_range_pop(executor->backend);
    ok = ok && run_variants(&x, error);
    kp_range_pop(executor->backend);

    kp_execution_free(&x);
    return ok;
}
