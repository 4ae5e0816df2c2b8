#include "harness/audit/study.h"

#include <stdlib.h>

enum { ZERO_BIN = KP_INPUT_BINS / 2, LEAST_EXPONENT = -149 };

size_t kp_first_input(const kp_instance *instance)
{
    size_t t = 0;
    while (t + 1 < instance->op->tensor_count && !instance->tensors[t].read)
        t++;
    return t;
}

static size_t ulp_bin(double ulps)
{
    size_t bin = ulps > 0;
    for (double edge = 0.5; bin + 1 < KP_ULP_BINS && ulps > edge; bin++)
        edge *= 2;
    return bin;
}

static void note_input(kp_input_bin *bin, double excess, double ulps)
{
    *bin = (kp_input_bin){true, excess > bin->excess ? excess : bin->excess,
                          ulps > bin->ulps ? ulps : bin->ulps};
}

static void add_input(kp_study *study, double input, double excess, double ulps)
{
    if (!isfinite(input))
        return;
    const int distance = input == 0 ? 0 : ilogb(input) - LEAST_EXPONENT + 1;
    if (distance >= 0 && distance <= ZERO_BIN)
        note_input(&study->by_input[ZERO_BIN + (input < 0 ? -distance : distance)], excess, ulps);
}

/* Returns the error in ulps of the storage type. */
static double add_float(kp_study *study, kp_dtype dtype, double truth, double unrounded, double got,
                        double excess)
{
    study->overflows += isinf(got) && isfinite(unrounded);
    study->flushed += got == 0 && unrounded != 0 && isfinite(unrounded);
    if (!isfinite(got) || !isfinite(truth))
        return excess <= 1 ? 0 : HUGE_VAL;
    const double ulps = (got - truth) / kp_ulp(dtype, truth);
    /* Where terms cancel, a few elements are off by thousands of ulps, and would be the mean. */
    if (truth != 0 && fabs(ulps) <= 16) {
        study->signed_ulps += truth < 0 ? -ulps : ulps;
        study->signed_count++;
    }
    return fabs(ulps);
}

void kp_study_add(kp_study *study, const kp_instance *instance, const kp_expected *expected,
                  const void *got)
{
    const kp_tolerance *tolerance = &expected->tolerance;
    const kp_host_tensor *input = &instance->tensors[kp_first_input(instance)];
    const bool by_input =
        instance->op->about.one_argument && kp_dtype_is_float(input->dtype) && input->count;
    const int64_t per_input =
        by_input ? instance->tensors[expected->tensor].count / input->count : 0;
    int64_t next_input = 0;
    for (int64_t i = 0; i < expected->count; i++) {
        const kp_truth *truth = &expected->truths[i];
        if (truth->slack == HUGE_VAL)
            continue;
        const double excess = kp_stored_excess(tolerance, truth, got, i);
        double ulps = excess;
        if (kp_tolerance_is_real(tolerance))
            ulps = add_float(study, tolerance->dtype, truth->value,
                             expected->unrounded ? expected->unrounded[i] : truth->value,
                             kp_read(got, tolerance->dtype, i), excess);
        study->ulps[ulp_bin(ulps)]++;
        study->of_bound[excess > 1    ? KP_BOUND_BINS - 1
                        : excess == 1 ? KP_BOUND_BINS - 2
                                      : (int)(10 * excess)]++;
        study->max_ulps = ulps > study->max_ulps ? ulps : study->max_ulps;
        /* An input's later elements add nothing while they are exact. */
        if (per_input && (expected->indices[i] >= next_input || excess > 0)) {
            const int64_t item = expected->indices[i] / per_input;
            add_input(study, kp_read(input->data, input->dtype, item), excess, ulps);
            next_input = (item + 1) * per_input;
        }
    }
}

void kp_study_merge(kp_study *study, const kp_study *other)
{
    for (size_t i = 0; i < KP_ULP_BINS; i++)
        study->ulps[i] += other->ulps[i];
    for (size_t i = 0; i < KP_BOUND_BINS; i++)
        study->of_bound[i] += other->of_bound[i];
    for (size_t i = 0; i < KP_INPUT_BINS; i++)
        if (other->by_input[i].seen)
            note_input(&study->by_input[i], other->by_input[i].excess, other->by_input[i].ulps);
    study->signed_ulps += other->signed_ulps;
    study->signed_count += other->signed_count;
    study->max_ulps = fmax(study->max_ulps, other->max_ulps);
    study->overflows += other->overflows;
    study->flushed += other->flushed;
}

static void add_counts(cJSON *audit, const char *key, const int64_t *counts, size_t bins)
{
    cJSON *array = cJSON_AddArrayToObject(audit, key);
    for (size_t i = 0; i < bins; i++)
        cJSON_AddItemToArray(array, cJSON_CreateNumber((double)counts[i]));
}

cJSON *kp_study_json(const kp_study *study)
{
    cJSON *audit = cJSON_CreateObject();
    add_counts(audit, "ulps", study->ulps, KP_ULP_BINS);
    add_counts(audit, "of_bound", study->of_bound, KP_BOUND_BINS);
    kp_json_set_figure(audit, "bias_ulps",
                       study->signed_ulps / fmax(1, (double)study->signed_count));
    kp_json_set_figure(audit, "max_ulps", study->max_ulps);
    cJSON_AddNumberToObject(audit, "overflows", (double)study->overflows);
    cJSON_AddNumberToObject(audit, "flushed", (double)study->flushed);

    cJSON *by_input = NULL;
    for (int bin = 0; bin < KP_INPUT_BINS; bin++) {
        if (!study->by_input[bin].seen)
            continue;
        const int distance = bin - ZERO_BIN;
        const double input =
            distance ? copysign(ldexp(1, abs(distance) - 1 + LEAST_EXPONENT), distance) : 0;
        cJSON *point = cJSON_CreateObject();
        kp_json_set_figure(point, "input", input);
        kp_json_set_figure(point, "worst", study->by_input[bin].excess);
        kp_json_set_figure(point, "ulps", study->by_input[bin].ulps);
        by_input = by_input ? by_input : cJSON_AddArrayToObject(audit, "by_input");
        cJSON_AddItemToArray(by_input, point);
    }
    return audit;
}
