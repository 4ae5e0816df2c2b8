#include "harness/audit/whole.h"

#include "harness/support/memory.h"

#include <stdlib.h>

enum { PARTS = 64, STEP_IN_CACHE = 2048 };

typedef struct {
    kp_tally tally;
    kp_study study;
    kp_error error;
} part;

bool kp_judge_whole(const kp_instance *instance, size_t tensor, const void *got, int poison,
                    kp_tally *tally, kp_study *study, kp_error *error)
{
    const kp_host_tensor *output = &instance->tensors[tensor];
    /* A reference that takes many elements at once shares work among them, and has its own threads.
     */
    const bool batched = instance->op->reference.elements != NULL;
    const int64_t count = batched ? 1 : PARTS;
    const int64_t step = batched ? KP_EXPECTED_STEP : STEP_IN_CACHE;
    const int64_t length = (output->count + count - 1) / count;
    part *parts = kp_alloc((size_t)count, sizeof *parts);

#pragma omp parallel for schedule(dynamic) if (!batched)
    for (int64_t p = 0; p < count; p++) {
        const int64_t end = (p + 1) * length < output->count ? (p + 1) * length : output->count;
        for (int64_t first = p * length; first < end && !parts[p].error.code; first += step) {
            const void *stored = (const char *)got + (size_t)first * kp_dtype_size(output->dtype);
            kp_expected expected;
            if (kp_expect_range(&expected, instance, tensor, first,
                                end - first < step ? end - first : step, &parts[p].error)) {
                kp_judge(&parts[p].tally, &expected, stored, poison);
                if (study)
                    kp_study_add(&parts[p].study, instance, &expected, stored);
            }
            kp_expected_free(&expected);
        }
    }

    bool ok = true;
    for (int64_t p = 0; p < count; p++) {
        kp_tally_merge(tally, &parts[p].tally);
        if (study)
            kp_study_merge(study, &parts[p].study);
        if (parts[p].error.code)
            ok = kp_fail(error, parts[p].error.code, "%s", parts[p].error.message);
    }
    free(parts);
    return ok;
}
