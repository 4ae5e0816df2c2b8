#include "harness/audit/sweep.h"

#include "harness/audit/whole.h"
#include "harness/audit/worst.h"
#include "harness/support/buffer.h"

#include <stdlib.h>

enum { SHORT_STEP = 1 << 16, FULL_STEP = 1 << 24, FULL_STEPS = 256 };

bool kp_sweep_values(const kp_op *op, bool full, kp_values *values)
{
    if (!op->about.one_argument)
        return false;
    const int size = kp_first_size(op);
    values->of[size] = 1;
    void *args = kp_args_new(op, values);
    size_t input = 0;
    while (input + 1 < op->tensor_count &&
           (op->tensors[input].output || !op->about.shape(args, (int)input).rank))
        input++;
    const kp_shape row = op->about.shape(args, (int)input);
    const double bytes =
        kp_shape_count(&row) * (double)kp_dtype_size(kp_tensor_dtype(op, args, input));
    free(args);
    const double most = op->params[size].max;
    values->of[size] = bytes == 4 && full && FULL_STEP <= most ? FULL_STEP : SHORT_STEP;
    return (bytes == 2 || bytes == 4) && SHORT_STEP <= most;
}

bool kp_sweep_is_full(const kp_op *op, const kp_values *values)
{
    return values->of[kp_first_size(op)] == FULL_STEP;
}

static void fill_patterns(kp_instance *instance, int64_t rows, int64_t step)
{
    kp_host_tensor *input = &instance->tensors[kp_first_input(instance)];
    const size_t bytes = input->bytes / (size_t)rows;
    const bool halves = bytes == 4 && rows == SHORT_STEP;
#pragma omp parallel for
    for (int64_t i = 0; i < rows; i++) {
        /* Zeros, infinities and powers of two keep a lower half of zero. */
        const uint64_t lower = (i & 0x7F) == 0 ? 0 : kp_random_bits(instance->seed, i) & 0xFFFFU;
        kp_write_bits(input->data, bytes, i,
                      halves ? (uint64_t)i << 16 | lower : (uint64_t)(step * rows + i));
    }
    for (int64_t i = 0; input->unrounded && i < input->count; i++)
        input->unrounded[i] = (float)kp_read(input->data, input->dtype, i);
}

static bool judge_step(const kp_trial *trial, kp_findings *findings, kp_study *study,
                       kp_error *error)
{
    const kp_buffers *buffers = &trial->fixture->buffers;
    kp_answer answer = {.precision = kp_precision_of(trial->build)};
    bool ok = kp_answer_download_all(&answer, buffers, error);
    for (size_t t = 0; ok && t < KP_MAX_TENSORS; t++) {
        const kp_whole_outputs output = {t,     &answer, 1, buffers->poison, &findings->of[t],
                                         study, NULL};
        ok = !answer.outputs[t] || kp_judge_whole(buffers->instance, &output, error);
    }
    kp_answer_free(&answer);
    return ok;
}

bool kp_sweep(kp_trial *trial, kp_instance *instance, const kp_watcher *watcher, cJSON **audit,
              kp_error *error)
{
    const kp_values values = kp_args_values(instance->op, instance->args);
    const int64_t rows = (int64_t)values.of[kp_first_size(instance->op)];
    const int64_t steps = kp_sweep_is_full(instance->op, &values) ? FULL_STEPS : 1;
    kp_study study = {0};
    kp_findings all = {0};
    cJSON *worst = NULL;
    double worst_excess = -1;
    int64_t step = 0;
    for (; step < steps && kp_trial_still_passes(trial); step++) {
        fill_patterns(instance, rows, step);
        kp_buffers_upload(&trial->fixture->buffers);
        watcher->running(watcher->closure, trial->impl);
        if (!kp_trial_run(trial, KP_POISON_NAN, KP_FORWARD))
            break;
        watcher->running(watcher->closure, NULL);
        kp_findings findings = {0};
        if (!judge_step(trial, &findings, &study, error)) {
            cJSON_Delete(worst);
            return false;
        }
        if (findings.of[kp_worst_tensor(&findings)].worst > worst_excess) {
            worst_excess = findings.of[kp_worst_tensor(&findings)].worst;
            cJSON_Delete(worst);
            worst = kp_worst_json(&findings, instance);
        }
        for (size_t t = 0; t < KP_MAX_TENSORS; t++)
            kp_tally_merge(&all.of[t], &findings.of[t]);
        trial->findings = all;
        trial->judged = true;
        if (kp_wrong_count(&findings))
            kp_trial_final_verdict(trial, &findings, "");
    }

    *audit = kp_study_json(&study);
    cJSON_AddNumberToObject(*audit, "patterns", (double)(step * rows));
    if (worst)
        kp_json_set(*audit, "worst", worst);
    return true;
}
