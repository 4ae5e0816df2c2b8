#include "harness/audit/audit.h"

#include "harness/audit/study.h"
#include "harness/audit/worst.h"
#include "harness/check/answer.h"
#include "harness/support/memory.h"

#include <stdlib.h>

enum { MAP_SIDE = 64, SPREAD_LAUNCHES = 6 };

/* Each cell holds the worst error over its bound among the compared elements in it. */
static cJSON *error_map(const kp_host_tensor *image, const kp_expected *expected, const void *got)
{
    const int64_t height = image->shape.dims[0];
    const int64_t width = image->shape.dims[1];
    const int64_t rows = height < MAP_SIDE ? height : MAP_SIDE;
    const int64_t columns = width < MAP_SIDE ? width : MAP_SIDE;
    double *cells = kp_alloc((size_t)(rows * columns), sizeof *cells);
    for (int64_t i = 0; i < expected->count; i++) {
        const int64_t pixel = expected->indices[i] / (image->count / (height * width));
        double *cell =
            &cells[pixel / width * rows / height * columns + pixel % width * columns / width];
        *cell = fmax(*cell, kp_stored_excess(&expected->tolerance, &expected->truths[i], got, i));
    }
    cJSON *map = cJSON_CreateObject();
    cJSON_AddNumberToObject(map, "width", (double)columns);
    cJSON_AddNumberToObject(map, "height", (double)rows);
    cJSON *values = cJSON_AddArrayToObject(map, "values");
    for (int64_t i = 0; i < rows * columns; i++)
        cJSON_AddItemToArray(values, kp_json_figure(round(cells[i] * 1e3) / 1e3));
    free(cells);
    return map;
}

static double distance(const kp_expected *expected, const void *first, const void *later)
{
    const kp_tolerance *tolerance = &expected->tolerance;
    double most = 0;
    for (int64_t i = 0; !tolerance->exact && i < expected->count; i++)
        most = fmax(
            most, fabs(kp_read(first, tolerance->dtype, i) - kp_read(later, tolerance->dtype, i)) /
                      kp_bound(tolerance, &expected->truths[i]));
    return most;
}

/* How far later launches land from the first, over the bound. */
static double spread(kp_trial *trial, void *const *first, const kp_watcher *watcher)
{
    const kp_fixture *fixture = trial->fixture;
    double most = 0;
    for (int launch = 0; launch < (fixture->buffers.backend->gpu ? SPREAD_LAUNCHES : 2); launch++) {
        watcher->running(watcher->closure, trial->impl);
        if (!kp_trial_run(trial, KP_POISON_NAN, launch % 2 ? KP_SHUFFLED : KP_REVERSE))
            break;
        for (size_t t = 0; t < KP_MAX_TENSORS; t++) {
            void *later =
                first[t] ? kp_buffers_gather(&fixture->buffers, &fixture->expected[t]) : NULL;
            most = later ? fmax(most, distance(&fixture->expected[t], first[t], later)) : most;
            free(later);
        }
    }
    return most;
}

cJSON *kp_audit(kp_trial *trial, const kp_watcher *watcher)
{
    const kp_fixture *fixture = trial->fixture;
    const kp_instance *instance = fixture->buffers.instance;
    watcher->running(watcher->closure, trial->impl);
    if (!kp_trial_run(trial, KP_POISON_NAN, KP_FORWARD))
        return NULL;

    kp_study study = {0};
    void *got[KP_MAX_TENSORS] = {NULL};
    cJSON *map = NULL;
    kp_answer answer = {.precision = kp_precision_of(trial->build)};
    kp_error unused; /* the check has done the same */
    if (instance->op->reference.reads_outputs)
        kp_answer_download_all(&answer, &fixture->buffers, &unused);
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &instance->tensors[t];
        if (!tensor->written)
            continue;
        kp_expected own;
        kp_expect_of(&own, &fixture->expected[t], instance, &answer, &unused);
        got[t] = kp_buffers_gather(&fixture->buffers, &own);
        kp_study_add(&study, instance, &own, got[t]);
        if (!map && instance->op->tensors[t].image && tensor->shape.rank >= 2 && tensor->count)
            map = error_map(tensor, &own, got[t]);
        kp_own_expected_free(&own, &fixture->expected[t]);
    }
    kp_answer_free(&answer);

    cJSON *audit = kp_study_json(&study);
    cJSON *worst = kp_worst_json(&trial->findings, instance);
    if (worst)
        kp_json_set(audit, "worst", worst);
    if (map)
        kp_json_set(audit, "map", map);
    if (!trial->build->deterministic)
        kp_json_set_figure(audit, "spread", spread(trial, got, watcher));
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        free(got[t]);
    return audit;
}
