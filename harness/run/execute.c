#include "harness/run/execute.h"

#include "harness/audit/audit.h"
#include "harness/audit/sweep.h"
#include "harness/check/second_inputs.h"
#include "harness/run/knobs.h"
#include "harness/support/buffer.h"
#include "harness/support/memory.h"
#include "harness/timing/fresh_inputs.h"
#include "harness/timing/tune.h"

#include <stdlib.h>

typedef struct {
    kp_trial trial;
    kp_setting *settings;
    size_t setting_count;
    cJSON *tuning, *audit;
} entrant;

typedef struct {
    const kp_executor *executor;
    const kp_job *job;
    kp_sources sources;
    kp_instance instance;
    kp_fixture fixture;
    kp_second_inputs second;
    entrant *entrants; /* those that take the case */
    size_t count;
    size_t most_workspace;
} execution;

static void announce(const execution *x, const kp_impl *impl)
{
    x->executor->watcher.running(x->executor->watcher.closure, impl);
}

static void report(const execution *x, entrant *e, cJSON *time)
{
    cJSON *outcome = kp_trial_json(&e->trial, &x->instance);
    if (time)
        kp_json_set(outcome, "time", time);
    if (e->tuning)
        kp_json_set(outcome, "tuning", e->tuning);
    if (e->audit)
        kp_json_set(outcome, "audit", e->audit);
    e->tuning = e->audit = NULL;
    x->executor->report(x->executor->watcher.closure, e->trial.impl, outcome);
}

static bool is_timed(const execution *x)
{
    return kp_is_timed(x->executor->settings) && !x->job->sweep;
}

static bool has_second_inputs(const execution *x)
{
    return x->executor->settings->mode == KP_CHECK && !x->executor->names->inputs.count &&
           x->instance.op->cases[x->job->use_case].uses & KP_SMOKE;
}

static void enter(execution *x, const kp_impl *impl)
{
    const kp_executor *executor = x->executor;
    entrant *e = &x->entrants[x->count];
    kp_setting fixed;
    kp_error unused; /* the selection has been checked */
    kp_fixed_knobs(x->instance.op, impl, &executor->names->knobs, fixed.of, &unused);
    e->settings = kp_alloc(KP_MAX_SETTINGS, sizeof *e->settings);
    e->setting_count = kp_list_settings(impl, &fixed, executor->settings->seed, e->settings);
    if (!executor->settings->tune || !is_timed(x))
        e->setting_count = 1;

    announce(x, impl);
    /* The default comes last, so that its trial is the one that stays. */
    for (size_t i = e->setting_count; i-- > 0;) {
        kp_trial_start(&e->trial, impl, e->settings[i].of, executor->backend, &x->instance);
        if (e->trial.workspace_bytes > x->most_workspace)
            x->most_workspace = e->trial.workspace_bytes;
    }
    e->trial.fixture = &x->fixture;
    if (e->trial.verdict != KP_SKIP) {
        x->count++;
        return;
    }
    report(x, e, NULL);
    free(e->settings);
}

static bool set_up(execution *x, kp_error *error)
{
    const kp_executor *executor = x->executor;
    const kp_backend *backend = executor->backend;
    const kp_op *op = &executor->catalog->ops[x->job->op];
    if (!kp_sources_open(&x->sources, op, &executor->names->inputs, error) ||
        !kp_instance_shape(&x->instance, op, &x->job->values, &x->sources, executor->settings->seed,
                           error))
        return false;
    for (size_t v = 0; v < op->variant_count; v++)
        if (x->job->variants[v])
            enter(x, &op->variants[v]);
    announce(x, NULL);
    if (x->count == 0)
        return true;

    x->fixture.buffers = (kp_buffers){.backend = backend,
                                      .instance = &x->instance,
                                      .misaligned = op->cases[x->job->use_case].misaligned,
                                      .exact = executor->settings->sanitizer};
    if (!kp_buffers_fits(backend, &x->instance, x->most_workspace, error) ||
        !kp_instance_fill(&x->instance, &x->sources, error) ||
        !kp_buffers_open(&x->fixture.buffers, x->most_workspace, error))
        return false;
    const bool sampled = executor->settings->mode != KP_EVAL && !x->job->sweep;
    for (size_t t = 0; sampled && t < op->tensor_count; t++)
        if (x->instance.tensors[t].written &&
            !kp_expect_sample(&x->fixture.expected[t], &x->instance, t, error))
            return false;
    if (has_second_inputs(x) &&
        !kp_second_inputs_make(&x->second, &x->instance, &x->job->values, error))
        return false;
    const char *fault = backend->finish();
    return !fault ||
           kp_fail(error, KP_EXIT_MACHINE, "the GPU failed before any variant ran: %s", fault);
}

static bool write_outputs(const execution *x, kp_error *error)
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

static bool try_fresh_inputs(const execution *x, kp_timing *timings, size_t count)
{
    const kp_recipe recipe = {&x->job->values, &x->sources};
    return kp_try_fresh_inputs(timings, count, &recipe, &x->executor->watcher);
}

/* A cache that gives right results shows only in the time, which `check` takes for this alone. */
static void check_for_cache(execution *x, kp_trial *trial)
{
    if (x->executor->settings->mode == KP_CHECK && x->executor->backend->gpu &&
        x->instance.op->cases[x->job->use_case].uses & KP_SMOKE &&
        try_fresh_inputs(x, &(kp_timing){.trial = trial}, 1))
        kp_buffers_upload(&x->fixture.buffers);
}

/* Everything that a variant does alone. */
static bool try_alone(execution *x, entrant *e, kp_error *error)
{
    const kp_settings *settings = x->executor->settings;
    const kp_watcher *watcher = &x->executor->watcher;
    kp_trial *trial = &e->trial;
    if (settings->mode == KP_EVAL)
        return !kp_trial_run(trial, KP_POISON_NAN, KP_FORWARD) || write_outputs(x, error);
    if (x->job->sweep)
        return kp_sweep(trial, &x->instance, watcher, &e->audit, error);
    if (settings->mode == KP_PROFILE) {
        if (kp_trial_run(trial, KP_POISON_NAN, KP_FORWARD))
            kp_trial_judge(trial, "");
        return true;
    }

    const bool stands = kp_trial_check(trial) && kp_second_inputs_check(&x->second, trial);
    if (settings->mode == KP_AUDIT && trial->judged && trial->verdict != KP_CRASH)
        e->audit = kp_audit(trial, watcher);
    if (stands)
        check_for_cache(x, trial);
    if (!stands || !is_timed(x))
        return true;
    if (x->job->optional && trial->seconds > settings->timeout / KP_ROUNDS)
        kp_trial_end(trial, KP_SKIP,
                     "a launch takes %.3g s on this GPU: raise --timeout to time it",
                     trial->seconds);
    else if (e->setting_count > 1)
        e->tuning = kp_tune(trial, e->settings, e->setting_count, &settings->timing,
                            settings->tune_seconds, watcher);
    return true;
}

static void time_together(execution *x)
{
    const kp_executor *executor = x->executor;
    kp_timing timings[KP_MAX_VARIANTS];
    entrant *timed[KP_MAX_VARIANTS];
    size_t count = 0;
    for (entrant *e = x->entrants; e < x->entrants + x->count; e++) {
        if (!kp_trial_still_passes(&e->trial))
            continue;
        timings[count] = (kp_timing){.trial = &e->trial};
        timed[count++] = e;
    }
    kp_range_push(executor->backend, "time");
    const bool finished =
        kp_time_rounds(timings, count, &executor->settings->timing, &executor->watcher) &&
        try_fresh_inputs(x, timings, count);
    kp_range_pop(executor->backend);

    if (finished)
        announce(x, NULL);
    const kp_work work = finished && count ? kp_instance_work(&x->instance) : (kp_work){0};
    for (size_t i = 0; i < count; i++) {
        if (finished && kp_trial_still_passes(&timed[i]->trial))
            report(x, timed[i], kp_timing_json(&timings[i], &work, executor->environment));
        else if (finished || timed[i]->trial.verdict == KP_CRASH)
            report(x, timed[i], NULL);
        kp_timing_free(&timings[i]);
    }
}

static bool run_entrants(execution *x, kp_error *error)
{
    bool ok = true;
    bool crashed = false;
    kp_range_push(x->executor->backend, "check");
    for (entrant *e = x->entrants; ok && !crashed && e < x->entrants + x->count; e++) {
        announce(x, e->trial.impl);
        ok = try_alone(x, e, error);
        crashed = e->trial.verdict == KP_CRASH;
        if (ok && !(is_timed(x) && kp_trial_still_passes(&e->trial)))
            report(x, e, NULL);
    }
    kp_range_pop(x->executor->backend);
    if (ok && !crashed && is_timed(x))
        time_together(x);
    return ok;
}

bool kp_execute(const kp_executor *executor, const kp_job *job, kp_error *error)
{
    const kp_op *op = &executor->catalog->ops[job->op];
    execution x = {.executor = executor, .job = job};
    x.entrants = kp_alloc(op->variant_count, sizeof *x.entrants);

    char *range = kp_format("%s:%s", op->about.name, op->cases[job->use_case].name);
    kp_range_push(executor->backend, range);
    free(range);
    kp_range_push(executor->backend, "inputs");
    bool ok = set_up(&x, error);
    kp_range_pop(executor->backend);
    ok = ok && run_entrants(&x, error);
    kp_range_pop(executor->backend);

    for (size_t i = 0; i < x.count; i++) {
        kp_trial_free(&x.entrants[i].trial);
        free(x.entrants[i].settings);
        cJSON_Delete(x.entrants[i].tuning);
        cJSON_Delete(x.entrants[i].audit);
    }
    free(x.entrants);
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        kp_expected_free(&x.fixture.expected[t]);
    kp_buffers_close(&x.fixture.buffers);
    kp_second_inputs_free(&x.second);
    kp_instance_free(&x.instance);
    kp_sources_close(&x.sources);
    return ok;
}
