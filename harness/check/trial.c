#include "harness/check/trial.h"

#include "harness/check/answer.h"
#include "harness/check/blind_spot.h"
#include "harness/check/hazards.h"
#include "harness/check/launcher.h"
#include "harness/check/pattern.h"
#include "harness/support/clock.h"
#include "harness/support/digest.h"
#include "harness/support/host.h"
#include "harness/support/memory.h"

#include <stdarg.h>
#include <stdlib.h>

bool kp_trial_still_passes(const kp_trial *trial)
{
    return trial->verdict != KP_SKIP && !kp_verdict_is_bad(trial->verdict);
}

bool kp_trial_end(kp_trial *trial, kp_verdict verdict, const char *format, ...)
{
    char reason[sizeof trial->reason.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    trial->verdict = verdict;
    return kp_fail(&trial->reason, KP_EXIT_FAILED, "%s", reason);
}

/* A plugin that is older than a parameter knows only the behaviour of its value zero. */
static const char *unknown_parameter(const kp_variant *build, const kp_instance *instance)
{
    const kp_op *op = instance->op;
    const kp_values values = kp_args_values(op, instance->args);
    for (size_t p = 0; p < op->param_count; p++)
        if (op->params[p].offset >= build->args_size && !op->params[p].feeds && values.of[p] != 0)
            return op->params[p].name;
    return NULL;
}

void kp_trial_start(kp_trial *trial, const kp_impl *impl, const int32_t *knobs,
                    const kp_backend *backend, const kp_instance *instance)
{
    const kp_variant *build = &impl->builds[kp_backend_type_of(backend->id)->build];
    const char *unfit = NULL;
    if (backend->interpreter)
        build = backend->interpreter->adopt(impl, &unfit);
    *trial =
        (kp_trial){.impl = impl, .build = build, .verdict = KP_PASS, .waits = build->synchronises};
    memcpy(trial->knobs, knobs, sizeof trial->knobs);
    if (unfit) {
        kp_trial_end(trial, KP_SKIP, "%s", unfit);
        return;
    }
    kp_context context = backend->context;
    context.knobs = trial->knobs;
    void *args = kp_args_copy(instance->op, instance->args);
    for (size_t t = 0; t < instance->op->tensor_count; t++)
        kp_args_point(instance->op, args, t, NULL);

    const char *unknown = unknown_parameter(&impl->about, instance);
    const char *refusal = build->refuses ? build->refuses(args, &context) : NULL;
    if (!build->launch)
        kp_trial_end(trial, KP_SKIP, "%s",
                     backend->gpu ? "it was not built for a GPU"
                                  : "it is plain CUDA, with no CPU twin: it needs a GPU or ptx");
    else if (build->min_sm > backend->device.sm)
        kp_trial_end(trial, KP_SKIP, "it needs sm_%d, and this is sm_%d", build->min_sm,
                     backend->device.sm);
    else if (unknown)
        kp_trial_end(trial, KP_SKIP, "it was built before the parameter %s existed", unknown);
    else if (refusal)
        kp_trial_end(trial, KP_SKIP, "%s", refusal);
    else if (build->workspace)
        trial->workspace_bytes = build->workspace(args, &context);
    free(args);
}

void kp_trial_free(kp_trial *trial)
{
    cJSON_Delete(trial->kernels);
    cJSON_Delete(trial->costs);
    trial->kernels = trial->costs = NULL;
}

static kp_status call_launcher(const kp_trial *trial)
{
    const kp_buffers *buffers = &trial->fixture->buffers;
    kp_context context = buffers->backend->context;
    context.workspace = buffers->workspace;
    context.workspace_bytes = trial->workspace_bytes;
    context.knobs = trial->knobs;
    kp_trial_watch(trial);
    return trial->build->launch(buffers->args, &context);
}

/* The runtime of a plugin from release 0.1.0 is out of reach. If the launcher returns an error
 * straight after another variant's, it has at least taken that one away: so it goes again. */
static kp_status launch_without_clearing(const kp_trial *trial)
{
    static const kp_variant *last;
    const bool after_another = last && last != trial->build;
    last = trial->build;
    const kp_status status = call_launcher(trial);
    if (status <= KP_OK || !after_another)
        return status;
    kp_buffers_restore(&trial->fixture->buffers);
    return call_launcher(trial);
}

/* Each plugin has its own copy of the CUDA runtime, which keeps its last error for whoever asks
 * next: that must not be another variant. */
kp_status kp_trial_launch(void *closure)
{
    kp_trial *trial = closure;
    const kp_plugin_entry *plugin = trial->impl->origin;
    if (trial->build != &trial->impl->builds[KP_CUDA_BUILD])
        return call_launcher(trial);
    if (plugin->struct_size <= offsetof(kp_plugin_entry, take_cuda_error) ||
        !plugin->take_cuda_error)
        return launch_without_clearing(trial);
    plugin->take_cuda_error();
    const kp_status status = call_launcher(trial);
    trial->unread_error = plugin->take_cuda_error();
    return status;
}

bool kp_trial_synchronize(kp_trial *trial, kp_status status)
{
    kp_buffers *buffers = &trial->fixture->buffers;
    const char *raised = kp_host.collect ? kp_host.collect() : NULL;
    const char *fault = buffers->backend->finish();
    if (fault)
        return kp_trial_end(trial, KP_CRASH, "the GPU faulted: %s", fault);
    if (!kp_trial_judge_hazards(trial))
        return false;

    kp_error damage;
    const char *explanation = buffers->backend->explain(status);
    if (!kp_buffers_intact(buffers, &damage)) {
        kp_buffers_upload(buffers);
        return kp_trial_end(trial, KP_FAIL, "%s", damage.message);
    }
    if (raised)
        return kp_trial_end(trial, KP_FAIL, "%s", raised);
    if (explanation)
        return kp_trial_end(trial, KP_FAIL, "its launch failed: %s", explanation);
    if (status == KP_UNSUPPORTED)
        return kp_trial_end(trial, KP_FAIL,
                            "it has no code for these arguments: say so in .refuses");
    if (status == KP_BAD_LAUNCH)
        return kp_trial_end(trial, KP_FAIL, "its launch failed: the grid or block is too large");
    return status == KP_OK || kp_trial_end(trial, KP_FAIL, "its launch returned %d", status);
}

static bool compare(const kp_buffers *buffers, const kp_expected *common, const kp_answer *answer,
                    kp_tally *tally, kp_error *error)
{
    kp_expected own;
    const bool ok = kp_expect_of(&own, common, buffers->instance, answer, error);
    if (ok) {
        void *got = kp_buffers_gather(buffers, &own);
        kp_judge(tally, &own, got, buffers->poison);
        free(got);
    }
    kp_own_expected_free(&own, common);
    return ok;
}

/* Beyond the sample, the scan has found what is left of the poison, and any other NaN. */
static void compare_suspects(const kp_buffers *buffers, const kp_expected *sample,
                             const kp_answer *answer, const kp_scan *scan, kp_tally *tally)
{
    int64_t indices[2 * KP_SCAN_PLACES];
    int64_t count = 0;
    const kp_places *lists[] = {&scan->poisoned, &scan->nonfinite};
    for (size_t l = 0; l < KP_COUNT(lists); l++)
        for (size_t i = 0; i < lists[l]->noted && i < KP_SCAN_PLACES; i++)
            indices[count++] = lists[l]->at[i];

    kp_expected others;
    kp_error ignored;
    if (kp_expect_others(&others, buffers->instance, sample, indices, count, &ignored)) {
        /* They join the tally only if one is wrong, so that figures do not depend on the poison. */
        kp_tally with_others = *tally;
        compare(buffers, &others, answer, &with_others, &ignored);
        if (with_others.wrong > tally->wrong)
            *tally = with_others;
    }
    kp_expected_free(&others);
}

static const kp_defect *applicable_defect(const kp_trial *trial)
{
    for (size_t i = 0; i < trial->impl->defect_count; i++)
        if (trial->impl->defects[i].applies(trial->fixture->buffers.instance->args))
            return &trial->impl->defects[i];
    return NULL;
}

bool kp_trial_final_verdict(kp_trial *trial, const kp_findings *findings, const char *when)
{
    const kp_buffers *buffers = &trial->fixture->buffers;
    /* A wrong value may equal the finite poison by chance, but no arithmetic gives all ones. */
    const bool unwritten = buffers->poison == KP_POISON_NAN && kp_unwritten_count(findings) > 0;
    const kp_defect *defect = unwritten ? NULL : applicable_defect(trial);
    const double declared = trial->build->approximate;
    const double error = kp_relative_error(findings);
    if (defect) {
        trial->defect = defect;
        kp_trial_end(trial, KP_KNOWN_DEFECT, "%s", defect->description);
        return true;
    }
    if (declared > 0 && error <= declared && !unwritten) {
        kp_trial_end(trial, KP_APPROXIMATE,
                     "its relative error of %.2g is within the %.2g that it declares", error,
                     declared);
        return true;
    }
    trial->findings = *findings;
    char *wrong = kp_describe_wrong(findings, buffers->instance);
    if (declared > 0)
        kp_append(&wrong, "; its relative error is %.2g, and it declares %.2g", error, declared);
    const char *unread =
        trial->unread_error ? buffers->backend->explain(trial->unread_error) : NULL;
    if (unread)
        kp_append(&wrong, "; its launcher left an error unread: %s", unread);
    kp_trial_end(trial, KP_FAIL, "%s%s", when, wrong);
    free(wrong);
    return false;
}

static double worst_of(const kp_findings *findings)
{
    return findings->of[kp_worst_tensor(findings)].worst;
}

/* Integers that are right have the same bits at every launch, unless the contract leaves some open.
 * That checks the elements outside a sample too. */
static bool has_one_answer(const kp_op *op, const kp_expected *sample)
{
    bool one = !op->reference.reads_outputs && !kp_tolerance_is_real(&sample->tolerance);
    for (int64_t i = 0; one && i < sample->count; i++)
        one = sample->truths[i].slack != HUGE_VAL;
    return one;
}

/* Judges the outputs that are `changed`. A reference that reads them judges each by all. */
static bool judge_outputs(kp_trial *trial, const kp_scan *scans, const bool *changed,
                          kp_findings *findings)
{
    const kp_buffers *buffers = &trial->fixture->buffers;
    const kp_instance *instance = buffers->instance;
    kp_answer answer = {.precision = kp_precision_of(trial->build)};
    kp_error error = {0};
    if (instance->op->reference.reads_outputs)
        kp_answer_download_all(&answer, buffers, &error);
    for (size_t t = 0; t < instance->op->tensor_count && !error.code; t++) {
        const kp_host_tensor *tensor = &instance->tensors[t];
        const kp_expected *sample = &trial->fixture->expected[t];
        if (!changed[t] && !answer.outputs[t])
            continue;
        findings->of[t] = (kp_tally){0};
        if (compare(buffers, sample, &answer, &findings->of[t], &error) &&
            sample->count < tensor->count)
            compare_suspects(buffers, sample, &answer, &scans[t], &findings->of[t]);
        findings->of[t].blind_spot = kp_blind_spot_under(answer.precision, sample, tensor);
    }
    kp_answer_free(&answer);
    return !error.code || kp_trial_end(trial, KP_FAIL, "%s", error.message);
}

bool kp_trial_judge(kp_trial *trial, const char *when)
{
    const kp_buffers *buffers = &trial->fixture->buffers;
    const kp_op *op = buffers->instance->op;
    const bool first = !trial->judged;
    kp_scan scans[KP_MAX_TENSORS];
    bool differs[KP_MAX_TENSORS] = {false};
    const char *unsteady = NULL;
    bool changed = false;
    for (size_t t = 0; t < op->tensor_count; t++) {
        const kp_host_tensor *tensor = &buffers->instance->tensors[t];
        if (!tensor->written)
            continue;
        buffers->backend->scan(buffers->placed[t], tensor->dtype, tensor->count, buffers->poison,
                               &scans[t]);
        if (first)
            trial->digests[t] = scans[t].digest;
        else if (scans[t].digest == trial->digests[t])
            continue;
        else if (trial->build->deterministic || has_one_answer(op, &trial->fixture->expected[t]))
            unsteady = op->tensors[t].name;
        changed = differs[t] = true;
    }
    kp_findings findings = trial->findings;
    if (changed && !judge_outputs(trial, scans, differs, &findings))
        return false;
    trial->judged = true;
    if (first || worst_of(&findings) > worst_of(&trial->findings))
        trial->findings = findings;

    /* The same bits get the same verdict, and a defect's predicate may scan every input. */
    if (changed && kp_wrong_count(&findings) > 0 && !kp_trial_final_verdict(trial, &findings, when))
        return false;
    /* An integer output may be wrong in changing ways only where a defect says so. */
    if (unsteady && (trial->build->deterministic || trial->verdict == KP_PASS))
        return kp_trial_end(
            trial, KP_FAIL, "%s%s differs from launch to launch, though %s", when, unsteady,
            trial->build->deterministic ? "it claims to be deterministic"
                                        : "it is exact: is some of it never written?");
    return true;
}

void kp_trial_prepare(kp_trial *trial, uint8_t poison, kp_order order)
{
    kp_buffers *buffers = &trial->fixture->buffers;
    const kp_backend *backend = buffers->backend;
    if (backend->gpu)
        backend->gpu->use_stream(trial->stream);
    kp_buffers_poison(buffers, trial->workspace_bytes, poison);
    if (backend->set_order)
        backend->set_order(order, buffers->instance->seed);
    if (backend->gpu && !buffers->exact)
        backend->gpu->poison_shared(poison);
    backend->finish();
}

bool kp_trial_run(kp_trial *trial, uint8_t poison, kp_order order)
{
    const kp_backend *backend = trial->fixture->buffers.backend;
    kp_trial_prepare(trial, poison, order);
    char *range = kp_format("%s.%s", trial->build->op, trial->build->name);
    const double start = kp_now();
    kp_range_push(backend, range);
    const kp_status status = kp_trial_launch(trial);
    backend->finish();
    kp_range_pop(backend);
    trial->seconds = kp_now() - start;
    free(range);
    return kp_trial_synchronize(trial, status);
}

/* A launch that a hazard cut short has no costs. */
bool kp_trial_run_counted(kp_trial *trial, uint8_t poison)
{
    const kp_buffers *buffers = &trial->fixture->buffers;
    const kp_interpreter *interpreter = buffers->backend->interpreter;
    if (!interpreter)
        return kp_trial_run(trial, poison, KP_FORWARD);
    interpreter->start_counting();
    const bool ran = kp_trial_run(trial, poison, KP_FORWARD);
    cJSON *costs = interpreter->finish_counting();
    if (!ran) {
        cJSON_Delete(costs);
        return false;
    }
    for (size_t t = 0; t < buffers->instance->op->tensor_count; t++)
        if (buffers->instance->tensors[t].dtype == KP_F64)
            kp_json_set(costs, "f64_tensors", cJSON_CreateTrue());
    cJSON_Delete(trial->costs);
    trial->costs = costs;
    return true;
}

static bool passes_again(const kp_trial *failed, uint8_t poison)
{
    kp_trial again = *failed;
    again.verdict = KP_PASS;
    again.judged = false;
    return kp_trial_run(&again, poison, KP_FORWARD) && kp_trial_judge(&again, "");
}

/* A later launch failed where the first did not. Finds which of their differences matters. */
static void explain_later_failure(kp_trial *trial, uint8_t poison, kp_order order)
{
    const char *cause = "it is right only on its first launch";
    if (passes_again(trial, KP_POISON_NAN)) {
        if (poison != KP_POISON_NAN && !passes_again(trial, poison))
            cause = "it depends on what its output or workspace held before";
        else if (order != KP_FORWARD)
            cause = "it depends on the order of its threads, as when a barrier is missing";
        else
            cause = "it is wrong on some launches only, as with a race";
    }
    kp_trial_end(trial, KP_FAIL, "%s: %s", cause, trial->reason.message);
}

bool kp_trial_check(kp_trial *trial)
{
    const kp_buffers *buffers = &trial->fixture->buffers;
    const bool gpu = buffers->backend->gpu != NULL;
    const bool observed = gpu && !buffers->exact && !trial->build->synchronises;
    for (kp_order launch = KP_FORWARD; launch <= (gpu ? KP_REVERSE : KP_SHUFFLED); launch++) {
        const uint8_t poison = launch == KP_REVERSE ? KP_POISON_FINITE : KP_POISON_NAN;
        const kp_order order = gpu ? KP_FORWARD : launch;
        if (!(launch == KP_FORWARD               ? kp_trial_run_counted(trial, poison)
              : observed && launch == KP_REVERSE ? kp_launcher_observe(trial, poison)
                                                 : kp_trial_run(trial, poison, order)))
            return false;
        if (kp_trial_judge(trial, ""))
            continue;
        if (launch != KP_FORWARD && kp_wrong_count(&trial->findings) > 0)
            explain_later_failure(trial, poison, order);
        return false;
    }
    return !observed || kp_launcher_check_streams(trial);
}

cJSON *kp_knobs_json(const kp_impl *impl, const int32_t *knobs)
{
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < impl->knob_count; i++)
        cJSON_AddNumberToObject(json, impl->knobs[i].name, knobs[i]);
    return json;
}

cJSON *kp_trial_json(const kp_trial *trial, const kp_instance *instance)
{
    cJSON *row = cJSON_CreateObject();
    if (trial->impl->knob_count)
        kp_json_set(row, "knobs", kp_knobs_json(trial->impl, trial->knobs));
    if (trial->verdict != KP_SKIP)
        cJSON_AddNumberToObject(row, "workspace_bytes", (double)trial->workspace_bytes);
    cJSON_AddStringToObject(row, "verdict", kp_verdict_name(trial->verdict));
    if (trial->verdict != KP_PASS)
        cJSON_AddStringToObject(row, "reason", trial->reason.message);
    if (trial->judged && trial->build->deterministic && !trial->loose_bits &&
        kp_trial_still_passes(trial))
        cJSON_AddStringToObject(
            row, "digest", kp_digest_hex(kp_digest(trial->digests, sizeof trial->digests)).text);
    if (trial->hazard)
        cJSON_AddTrueToObject(row, "hazard");
    if (*trial->note.message)
        cJSON_AddStringToObject(row, "note", trial->note.message);
    if (trial->verdict == KP_KNOWN_DEFECT)
        cJSON_AddStringToObject(row, "defect", trial->defect->name);
    if (trial->judged && trial->verdict != KP_SKIP)
        kp_json_set(row, "error", kp_findings_json(&trial->findings, instance));
    if (trial->costs && trial->verdict != KP_SKIP)
        kp_json_set(row, "costs", cJSON_Duplicate(trial->costs, true));
    if (trial->verdict == KP_FAIL && kp_wrong_count(&trial->findings) > 0)
        kp_json_set(row, "failure", kp_failure_json(&trial->findings, instance));
    return row;
}
