#include "harness/run/execution.h"

#include "harness/run/cross_check.h"
#include "harness/run/knobs.h"
#include "harness/run/many_rows.h"
#include "harness/support/memory.h"

#include <stdlib.h>

/* Of a plugin's variant, in `check` without --tune. */
enum { MOST_CHECKED_SETTINGS = 32 };

void kp_execution_report(const kp_execution *x, kp_variant_run *v, cJSON *time)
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

static bool has_files(const kp_execution *x)
{
    return x->executor->names->inputs.count && !x->job->end_setting;
}

static bool has_second_inputs(const kp_execution *x)
{
    bool worth_it = !kp_execution_has_one_launch(x);
    for (size_t i = 0; i < x->count; i++)
        worth_it = worth_it || kp_is_from_plugin(x->variants[i].trial.impl);
    return x->executor->settings->mode == KP_CHECK && !has_files(x) && !x->job->end_setting &&
           worth_it;
}

static size_t list_settings(const kp_execution *x, const kp_impl *impl, kp_setting *settings)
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
    if (run->tune && (kp_execution_is_timed(x) || run->mode == KP_CHECK))
        return count;
    if (run->mode != KP_CHECK || !kp_is_from_plugin(impl) || kp_execution_has_one_launch(x))
        return 1;
    return count < MOST_CHECKED_SETTINGS ? count : MOST_CHECKED_SETTINGS;
}

static void add_variant(kp_execution *x, const kp_impl *impl)
{
    kp_variant_run *v = &x->variants[x->count];
    v->settings = kp_alloc(KP_MAX_SETTINGS, sizeof *v->settings);
    v->setting_count = list_settings(x, impl, v->settings);

    kp_execution_announce(x, impl);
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
    kp_execution_report(x, v, NULL);
    free(v->settings);
    v->settings = NULL;
}

/* How far past the start of the workspace, and of its guard band, the copy of the outputs lies. */
static size_t copy_offset(const kp_execution *x, size_t workspace_bytes)
{
    return (workspace_bytes + x->executor->backend->guard_bytes + 255) / 256 * 256;
}

static bool has_room_to_compare(const kp_execution *x, size_t workspace_bytes)
{
    kp_error ignored;
    return kp_buffers_fits(kp_memory_limits_of(x->executor->backend), &x->instance,
                           copy_offset(x, workspace_bytes) + kp_cross_check_bytes(&x->instance),
                           &ignored);
}

static bool is_cross_checked(const kp_execution *x)
{
    return x->sampled && !kp_execution_is_exhaustive(x) && x->instance.op->variant_count > 1 &&
           has_room_to_compare(x, x->most_workspace);
}

/* The baselines, which are the slowest, come last. */
static void add_unselected(kp_execution *x)
{
    const kp_op *op = x->instance.op;
    for (size_t i = op->variant_count; i-- > 0;) {
        if (x->job->variants[i] || x->job->lost[i])
            continue;
        kp_trial *trial = &x->variants[x->count + x->others].trial;
        kp_setting usual = {0};
        kp_default_knobs(&op->variants[i], usual.of);
        kp_execution_announce(x, &op->variants[i]);
        kp_trial_start(trial, &op->variants[i], usual.of, x->executor->backend, &x->instance);
        trial->fixture = &x->fixture;
        if (trial->verdict == KP_SKIP || !has_room_to_compare(x, trial->workspace_bytes))
            continue;
        x->others++;
        if (trial->workspace_bytes > x->most_workspace)
            x->most_workspace = trial->workspace_bytes;
    }
    kp_execution_announce(x, NULL);
}

/* The case gives no rows. */
static bool omit(kp_execution *x)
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
static bool make_instance(kp_execution *x, bool *suits, kp_error *error)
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

static bool take_samples(kp_execution *x, kp_error *error)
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

static bool open_buffers(kp_execution *x, kp_error *error)
{
    const kp_backend *backend = x->executor->backend;
    kp_buffers *buffers = &x->fixture.buffers;
    *buffers = (kp_buffers){.backend = backend,
                            .instance = &x->instance,
                            .misaligned = x->instance.op->cases[x->job->use_case].misaligned,
                            .exact = x->executor->settings->sanitizer};
    size_t room = x->most_workspace;
    const bool cross_checked = is_cross_checked(x);
    if (cross_checked) {
        add_unselected(x);
        room = copy_offset(x, x->most_workspace) + kp_cross_check_bytes(&x->instance);
    }
    if (!kp_buffers_open(buffers, room, error))
        return false;
    if (cross_checked && buffers->exact)
        x->own_room = kp_allocated(backend->allocate(kp_cross_check_bytes(&x->instance)));
    const char *fault = backend->finish();
    return !fault ||
           kp_fail(error, KP_EXIT_MACHINE, "the GPU failed before any variant ran: %s", fault);
}

bool kp_execution_set_up(kp_execution *x, kp_error *error)
{
    x->variants =
        kp_alloc(x->executor->catalog->ops[x->job->op].variant_count, sizeof *x->variants);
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
    kp_execution_announce(x, NULL);
    return x->count == 0 ||
           (kp_buffers_fits(kp_memory_limits_of(x->executor->backend), &x->instance,
                            x->most_workspace, error) &&
            (x->job->many_rows || kp_instance_fill(&x->instance, &x->sources, error)) &&
            take_samples(x, error) && open_buffers(x, error));
}

char *kp_execution_compare_room(const kp_execution *x)
{
    if (!is_cross_checked(x))
        return NULL;
    return x->own_room ? x->own_room
                       : x->fixture.buffers.workspace + copy_offset(x, x->most_workspace);
}

void kp_execution_free(kp_execution *x)
{
    for (size_t i = 0; i < x->count; i++) {
        kp_trial_free(&x->variants[i].trial);
        free(x->variants[i].settings);
        cJSON_Delete(x->variants[i].tuning);
        cJSON_Delete(x->variants[i].audit);
    }
    free(x->variants);
    if (x->own_room)
        x->executor->backend->release(x->own_room);
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        kp_expected_free(&x->fixture.expected[t]);
    kp_buffers_close(&x->fixture.buffers);
    kp_second_inputs_free(&x->second);
    kp_instance_free(&x->instance);
    kp_sources_close(&x->sources);
}
