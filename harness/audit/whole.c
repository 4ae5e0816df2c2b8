#include "harness/audit/whole.h"

#include "harness/support/memory.h"

#include <stdlib.h>

enum { PARTS = 64, STEP_IN_CACHE = 2048 };

typedef struct {
    kp_tally *tallies;
    kp_study study;
    kp_error error;
} part;

static void judge_answer(const kp_instance *instance, const kp_whole_outputs *outputs, size_t i,
                         const kp_expected *common, part *into)
{
    const kp_answer *answer = &outputs->answers[i];
    const char *got = (const char *)answer->outputs[outputs->tensor] +
                      (size_t)*common->indices * kp_dtype_size(common->tolerance.dtype);
    kp_expected own;
    if (kp_expect_of(&own, common, instance, answer, &into->error)) {
        kp_judge(&into->tallies[i], &own, got, outputs->poison);
        if (outputs->study && i == 0)
            kp_study_add(&into->study, instance, &own, got);
    }
    kp_own_expected_free(&own, common);
}

static void judge_range(const kp_instance *instance, const kp_whole_outputs *outputs, int64_t first,
                        int64_t count, part *into)
{
    const bool at_once =
        count > STEP_IN_CACHE && outputs->count > 1 && !instance->op->reference.reads_outputs;
    kp_expected expected;
    if (kp_expect_range(&expected, instance, outputs->tensor, first, count, &into->error)) {
#pragma omp parallel for if (at_once)
        for (size_t i = 0; i < outputs->count; i++)
            judge_answer(instance, outputs, i, &expected, into);
    }
    kp_expected_free(&expected);
}

static bool judge_step(const kp_instance *instance, const kp_whole_outputs *outputs,
                       const kp_pace *pace, kp_error *error)
{
    /* A reference that takes many elements at once shares work among them, and has its own
     * threads. */
    const bool batched = instance->op->reference.elements != NULL;
    const int64_t count = batched ? 1 : PARTS;
    const int64_t most = batched ? KP_EXPECTED_STEP : STEP_IN_CACHE;
    part *parts = kp_alloc((size_t)count, sizeof *parts);

#pragma omp parallel for schedule(dynamic) if (!batched)
    for (int64_t p = 0; p < count; p++) {
        const int64_t end = pace->first + pace->count * (p + 1) / count;
        parts[p].tallies = kp_alloc(outputs->count, sizeof(kp_tally));
        for (int64_t first = pace->first + pace->count * p / count;
             first < end && !parts[p].error.code; first += most)
            judge_range(instance, outputs, first, end - first < most ? end - first : most,
                        &parts[p]);
    }

    bool ok = true;
    for (int64_t p = 0; p < count; p++) {
        for (size_t i = 0; i < outputs->count; i++)
            kp_tally_merge(&outputs->tallies[i], &parts[p].tallies[i]);
        if (outputs->study)
            kp_study_merge(outputs->study, &parts[p].study);
        if (parts[p].error.code)
            ok = kp_fail(error, parts[p].error.code, "%s", parts[p].error.message);
        free(parts[p].tallies);
    }
    free(parts);
    return ok;
}

bool kp_judge_whole(const kp_instance *instance, const kp_whole_outputs *outputs, kp_error *error)
{
    const kp_watcher *watcher = outputs->watcher;
    kp_pace pace =
        kp_pace_start(instance, outputs->tensor, instance->tensors[outputs->tensor].count);
    if (watcher)
        pace.show_from = 0;
    while (kp_pace_next(&pace)) {
        if (watcher)
            watcher->running(watcher->closure, NULL);
        if (!judge_step(instance, outputs, &pace, error))
            return false;
    }
    return true;
}
