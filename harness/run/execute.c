#include "harness/run/execute.h"

#include "harness/audit/audit.h"
#include "harness/audit/sweep.h"
#include "harness/check/second_inputs.h"
#include "harness/run/cross_check.h"
#include "harness/run/exhaustive.h"
#include "harness/run/knobs.h"
#include "harness/run/many_rows.h"
#include "harness/support/buffer.h"
#include "harness/support/memory.h"
#include "harness/timing/fresh_inputs.h"
#include "harness/timing/tune.h"

#include <stdlib.h>

/* Of a plugin's variant, in `check` without --tune. */
enum { MOST_CHECKED_SETTINGS = 32 };

typedef struct {
    kp_trial trial;
    kp_setting *settings;
    size_t setting_count;
    cJSON *tuning, *audit;
} variant_run;

typedef struct {
    const kp_executor *executor;
    const kp_job *job;
    kp_sources sources;
    kp_instance instance;
    kp_fixture fixture;
    kp_second_inputs second;
    /* The `count` selected ones that take the case; then others, to compare outputs with. */
    variant_run *variants;
    size_t count, others;
    size_t most_workspace;
    bool sampled;       /* some output has more elements than its sample */
    char *compare_room; /* under a sanitizer; else it follows the workspace */
} execution;

static void announce(const execution *x, const kp_impl *impl)
{
    x->executor->watcher.running(x->executor->watcher.closure, impl);
}

static void report(const execution *x, variant_run *v, cJSON *time)
{
    cJSON *outcome = kp_trial_json(&v->trial, &x->instance);
    if (time)
        kp_json_set(outcome, "time", time);
    if (v->tuning)
        kp_json_set(outcome, "tuning", v->tuning);
    if (v->audit)
        kp_json_set(outcome, "audit", v->audit);
    v->tuning = v->audit = NULL;
    x->executor->report(x->executor->watcher.closure, v->trial.impl, outcome);
}

static bool is_timed(const execution *x)
{
    return kp_is_timed(x->executor->settings) && !x->job->sweep;
}

static bool has_files(const execution *x)
{
    return x->executor->names->inputs.count && !x->job->end_setting;
}

/* The emulator takes long over so many rows, and the other cases try its other orders. */
static bool has_one_launch(const execution *x)
{
    return x->job->many_rows && !x->executor->backend->gpu;
}

static bool has_second_inputs(const execution *x)
{
    bool worth_it = !has_one_launch(x);
    for (size_t i = 0; i < x->count; i++)
        worth_it = worth_it || kp_is_from_plugin(x->variants[i].trial.impl);
    return x->executor->settings->mode == KP_CHECK && !has_files(x) && !x->job->end_setting &&
           worth_it;
}

static size_t list_settings(const execution *x, const kp_impl *impl, kp_setting *settings)
{
    const kp_job *job = x->job;
    const kp_settings *run = x->executor->settings;
    if (job->setting.of[0]) {
        *settings = job->setting;
        return 1;
    }
    kp_setting fixed;
    kp_error unused; /* the selection has been checked */
    kp_fixed_knobs(x->instance.op, impl, &x->executor->names->knobs, fixed.of, &unused);
    const size_t count = kp_list_settings(impl, &fixed, run->seed, settings);
    if (job->end_setting) {
        const size_t end = count < job->end_setting ? count : job->end_setting;
        memmove(settings, settings + job->first_setting,
                (end - job->first_setting) * sizeof *settings);
        return end - job->first_setting;
    }
    if (run->tune && (is_timed(x) || run->mode == KP_CHECK))
        return count;
    if (run->mode != KP_CHECK || !kp_is_from_plugin(impl) || has_one_launch(x))
        return 1;
    return count < MOST_CHECKED_SETTINGS ? count : MOST_CHECKED_SETTINGS;
}

static void add_variant(execution *x, const kp_impl *impl)
{
    variant_run *v = &x->variants[x->count];
    v->settings = kp_alloc(KP_MAX_SETTINGS, sizeof *v->settings);
    v->setting_count = list_settings(x, impl, v->settings);

    announce(x, impl);
    /* The first setting comes last, so that its trial is the one that stays. Those of a job's own
     * range are equals, so there it is the first that takes the case. */
    for (size_t i = v->setting_count; i-- > 0;) {
        kp_trial trial;
        kp_trial_start(&trial, impl, v->settings[i].of, x->executor->backend, &x->instance);
        if (trial.verdict != KP_SKIP || !x->job->end_setting || i + 1 == v->setting_count)
            v->trial = trial;
        if (trial.workspace_bytes > x->most_workspace)
            x->most_workspace = trial.workspace_bytes;
    }
    v->trial.fixture = &x->fixture;
    if (v->trial.verdict != KP_SKIP) {
        x->count++;
        return;
    }
    report(x, v, NULL);
    free(v->settings);
    v->settings = NULL;
}

/* How far past the start of the workspace, and of its guard band, the copy of the outputs lies. */
static size_t copy_offset(const execution *x, size_t workspace_bytes)
{
    return (workspace_bytes + x->executor->backend->guard_bytes + 255) / 256 * 256;
}

static bool has_room_to_compare(const execution *x, size_t workspace_bytes)
{
    kp_error ignored;
    return kp_buffers_fits(x->executor->backend, &x->instance,
                           copy_offset(x, workspace_bytes) + kp_cross_check_bytes(&x->instance),
                           &ignored);
}

/* Where answers are not unique, another variant's shows nothing. */
static bool is_exhaustive(const execution *x)
{
    return x->executor->settings->exhaustive || x->instance.op->reference.reads_outputs;
}

static bool is_cross_checked(const execution *x)
{
    return x->sampled && !is_exhaustive(x) && x->instance.op->variant_count > 1 &&
           has_room_to_compare(x, x->most_workspace);
}

/* The baselines, which are the slowest, come last. */
static void add_unselected(execution *x)
{
    const kp_op *op = x->instance.op;
    for (size_t i = op->variant_count; i-- > 0;) {
        if (x->job->variants[i] || x->job->lost[i])
            continue;
        kp_trial *trial = &x->variants[x->count + x->others].trial;
        kp_setting usual = {0};
        kp_default_knobs(&op->variants[i], usual.of);
        announce(x, &op->variants[i]);
        kp_trial_start(trial, &op->variants[i], usual.of, x->executor->backend, &x->instance);
        trial->fixture = &x->fixture;
        if (trial->verdict == KP_SKIP || !has_room_to_compare(x, trial->workspace_bytes))
            continue;
        x->others++;
        if (trial->workspace_bytes > x->most_workspace)
            x->most_workspace = trial->workspace_bytes;
    }
    announce(x, NULL);
}

/* The case gives no rows. */
static bool omit(execution *x)
{
    const kp_op *op = &x->executor->catalog->ops[x->job->op];
    for (size_t i = 0; i < op->variant_count; i++) {
        if (!x->job->variants[i])
            continue;
        cJSON *outcome = cJSON_CreateObject();
        cJSON_AddTrueToObject(outcome, "omitted");
        x->executor->report(x->executor->watcher.closure, &op->variants[i], outcome);
    }
    return true;
}

/* A derived case is filled at once, as its work may depend on its inputs. */
static bool make_instance(execution *x, bool *suits, kp_error *error)
{
    const kp_executor *executor = x->executor;
    const kp_op *op = &executor->catalog->ops[x->job->op];
    const kp_strings none = {0};
    const bool ok =
        kp_sources_open(&x->sources, op, has_files(x) ? &executor->names->inputs : &none, error) &&
        kp_instance_shape(&x->instance, op, &x->job->values, &x->sources, executor->settings->seed,
                          error);
    *suits =
        !x->job->many_rows || (ok && kp_many_rows_suits(x->job, &x->instance, executor->backend) &&
                               kp_instance_fill(&x->instance, &x->sources, error) &&
                               kp_many_rows_is_cheap(&x->instance, executor->backend));
    return ok;
}

static bool take_samples(execution *x, kp_error *error)
{
    const kp_mode mode = x->executor->settings->mode;
    for (size_t t = 0; mode != KP_EVAL && !x->job->sweep && t < KP_MAX_TENSORS; t++) {
        const kp_host_tensor *tensor = &x->instance.tensors[t];
        if (!tensor->written)
            continue;
        if (!kp_expect_sample(&x->fixture.expected[t], &x->instance, t, error))
            return false;
        x->sampled |= mode != KP_PROFILE && x->fixture.expected[t].count < tensor->count;
    }
    return !has_second_inputs(x) ||
           kp_second_inputs_make(&x->second, &x->instance, &x->job->values, error);
}

static bool open_buffers(execution *x, kp_error *error)
{
    const kp_backend *backend = x->executor->backend;
    kp_buffers *buffers = &x->fixture.buffers;
    *buffers = (kp_buffers){.backend = backend,
                            .instance = &x->instance,
                            .misaligned = x->instance.op->cases[x->job->use_case].misaligned,
                            .exact = x->executor->settings->sanitizer};
    size_t room = x->most_workspace;
    if (is_cross_checked(x)) {
        add_unselected(x);
        room = copy_offset(x, x->most_workspace) + kp_cross_check_bytes(&x->instance);
        if (buffers->exact)
            x->compare_room = kp_allocated(backend->allocate(kp_cross_check_bytes(&x->instance)));
    }
    if (!kp_buffers_open(buffers, room, error))
        return false;
    const char *fault = backend->finish();
    return !fault ||
           kp_fail(error, KP_EXIT_MACHINE, "the GPU failed before any variant ran: %s", fault);
}

static bool set_up(execution *x, kp_error *error)
{
    bool suits = true;
    const bool made = make_instance(x, &suits, error);
    if (!suits)
        return omit(x);
    if (!made)
        return false;
    const kp_op *op = x->instance.op;
    for (size_t i = 0; i < op->variant_count; i++)
        if (x->job->variants[i])
            add_variant(x, &op->variants[i]);
    announce(x, NULL);
    return x->count == 0 ||
           (kp_buffers_fits(x->executor->backend, &x->instance, x->most_workspace, error) &&
            (x->job->many_rows || kp_instance_fill(&x->instance, &x->sources, error)) &&
            take_samples(x, error) && open_buffers(x, error));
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
        x->instance.op->cases[x->job->use_case].uses & KP_SMOKE && !x->job->many_rows &&
        try_fresh_inputs(x, &(kp_timing){.trial = trial}, 1))
        kp_buffers_upload(&x->fixture.buffers);
}

/* One launch under each other setting. The first that is wrong becomes the row. */
static void check_other_settings(const execution *x, variant_run *v)
{
    const kp_backend *backend = x->executor->backend;
    for (size_t i = 0; i < v->setting_count && kp_trial_still_passes(&v->trial); i++) {
        if (memcmp(v->settings[i].of, v->trial.knobs, sizeof v->trial.knobs) == 0)
            continue;
        kp_trial other;
        announce(x, v->trial.impl);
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
static bool try_alone(execution *x, variant_run *v, kp_error *error)
{
    const kp_settings *settings = x->executor->settings;
    const kp_watcher *watcher = &x->executor->watcher;
    kp_trial *trial = &v->trial;
    if (settings->mode == KP_EVAL)
        return !kp_trial_run(trial, KP_POISON_NAN, KP_FORWARD) || write_outputs(x, error);
    if (x->job->sweep)
        return kp_sweep(trial, &x->instance, watcher, &v->audit, error);
    if (settings->mode == KP_PROFILE || has_one_launch(x) || x->job->end_setting) {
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
    if (!passes || !is_timed(x))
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

static void time_together(execution *x)
{
    const kp_executor *executor = x->executor;
    kp_timing timings[KP_MAX_VARIANTS];
    variant_run *timed[KP_MAX_VARIANTS];
    size_t count = 0;
    for (variant_run *v = x->variants; v < x->variants + x->count; v++) {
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

/* For the variants that still pass, the elements outside the samples. */
static bool check_whole_outputs(execution *x, bool *crashed, kp_error *error)
{
    const kp_watcher *watcher = &x->executor->watcher;
    variant_run *passing[KP_MAX_VARIANTS];
    kp_trial *trials[KP_MAX_VARIANTS];
    size_t count = 0;
    /* The first output is compared with all the others, so it should be of full precision. */
    for (int round = 0; round < 3; round++)
        for (variant_run *v = x->variants; v < x->variants + x->count + x->others; v++) {
            const bool declares = v->trial.build->computes_in || v->trial.build->accumulates_in;
            if (round != (v < x->variants + x->count ? declares : 2) ||
                !kp_trial_still_passes(&v->trial))
                continue;
            passing[count] = v;
            trials[count++] = &v->trial;
        }
    const size_t selected = count - x->others;
    bool ok = true;
    if (is_exhaustive(x))
        ok = kp_check_exhaustively(trials, count, watcher, error);
    else if (is_cross_checked(x))
        ok = kp_cross_check(trials, count, selected,
                            x->compare_room
                                ? x->compare_room
                                : x->fixture.buffers.workspace + copy_offset(x, x->most_workspace),
                            watcher, error);

    for (size_t i = 0; i < count; i++)
        *crashed = *crashed || trials[i]->verdict == KP_CRASH;
    for (size_t i = 0; ok && i < count; i++) {
        const bool finished = i < selected && !(is_timed(x) && kp_trial_still_passes(trials[i]));
        if (*crashed ? trials[i]->verdict == KP_CRASH : finished)
            report(x, passing[i], NULL);
    }
    return ok;
}

static bool run_variants(execution *x, kp_error *error)
{
    bool ok = true;
    bool crashed = false;
    kp_range_push(x->executor->backend, "check");
    for (variant_run *v = x->variants; ok && !crashed && v < x->variants + x->count; v++) {
        announce(x, v->trial.impl);
        ok = try_alone(x, v, error);
        crashed = v->trial.verdict == KP_CRASH;
        if (ok && !((is_timed(x) || x->sampled) && kp_trial_still_passes(&v->trial)))
            report(x, v, NULL);
    }
    if (ok && !crashed && x->sampled)
        ok = check_whole_outputs(x, &crashed, error);
    kp_range_pop(x->executor->backend);
    if (ok && !crashed && is_timed(x))
        time_together(x);
    return ok;
}

bool kp_execute(const kp_executor *executor, const kp_job *job, kp_error *error)
{
    const kp_op *op = &executor->catalog->ops[job->op];
    execution x = {.executor = executor, .job = job};
    x.variants = kp_alloc(op->variant_count, sizeof *x.variants);

    /* Nobody asked for a derived case, so it gets less time. */
    if (executor->backend->interpreter)
        executor->backend->interpreter->set_timeout(executor->settings->timeout /
                                                    (job->many_rows ? 10 : 1));
    char *range = kp_format("%s:%s", op->about.name, op->cases[job->use_case].name);
    kp_range_push(executor->backend, range);
    free(range);
    kp_range_push(executor->backend, "inputs");
    bool ok = set_up(&x, error);
    kp_range_pop(executor->backend);
    ok = ok && run_variants(&x, error);
    kp_range_pop(executor->backend);

    for (size_t i = 0; i < x.count; i++) {
        kp_trial_free(&x.variants[i].trial);
        free(x.variants[i].settings);
        cJSON_Delete(x.variants[i].tuning);
        cJSON_Delete(x.variants[i].audit);
    }
    free(x.variants);
    if (x.compare_room)
        executor->backend->release(x.compare_room);
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        kp_expected_free(&x.fixture.expected[t]);
    kp_buffers_close(&x.fixture.buffers);
    kp_second_inputs_free(&x.second);
    kp_instance_free(&x.instance);
    kp_sources_close(&x.sources);
    return ok;
}
