#include "harness/check/expected.h"

#include "harness/check/blind_spot.h"
#include "harness/support/host.h"
#include "harness/support/memory.h"
#include "harness/support/progress.h"

#include <stdlib.h>

/* Of one core, for one output. */
static const double REFERENCE_NANOSECONDS = 1e9;
/* A reference that is measured to need more than this gets a sample of half as long. */
static const double MOST_SECONDS = 20;
enum { LEAST_SLOW_SAMPLE = 1 << 8, LEAST_SAMPLE = 1 << 10, GREATEST_SAMPLE = 1 << 17 };

static double element_cost(const kp_instance *instance, size_t tensor)
{
    const kp_op *op = instance->op;
    if (op->reference.cost)
        return op->reference.cost(instance->args, (int)tensor);
    const kp_work work = kp_instance_work(instance);
    const double all = work.bytes + 4 * (work.fp32 + work.fp64) + 20 * work.exps;
    return 20 + all / fmax(1, (double)instance->tensors[tensor].count);
}

static bool ask(const kp_instance *instance, const void *args, const kp_expected *expected,
                bool slow)
{
    const kp_reference *reference = &instance->op->reference;
    const int tensor = (int)expected->tensor;
    if (expected->count == 0)
        return true;
    if (reference->elements) {
        memset(expected->truths, 0, (size_t)expected->count * sizeof *expected->truths);
        return reference->elements(args, tensor, expected->indices, expected->count,
                                   expected->truths);
    }
#pragma omp parallel for schedule(dynamic, \
                                  1 + expected->count / 1024) if (slow || expected->count > 256)
    for (int64_t i = 0; i < expected->count; i++)
        expected->truths[i] = reference->element(args, tensor, expected->indices[i]);
    return true;
}

kp_tolerance kp_tolerance_of(const kp_instance *instance, size_t tensor)
{
    const kp_dtype dtype = instance->tensors[tensor].dtype;
    const kp_tensor *about = &instance->op->tensors[tensor];
    const bool real = kp_dtype_is_float(dtype) || about->rounded || about->dtype == KP_STORAGE;
    return (kp_tolerance){
        .dtype = dtype, .k = instance->op->reference.k, .exact = about->exact || !real};
}

static void start(kp_expected *expected, const kp_instance *instance, size_t tensor, int64_t count)
{
    *expected = (kp_expected){
        .tensor = tensor,
        .tolerance = kp_tolerance_of(instance, tensor),
        .count = count,
        .indices = kp_alloc((size_t)count, sizeof *expected->indices),
        .truths = kp_alloc((size_t)count, sizeof *expected->truths),
        .unrounded = instance->unrounded_args ? kp_alloc((size_t)count, sizeof(double)) : NULL,
    };
}

static bool evaluate(const kp_expected *expected, const kp_instance *instance, bool slow,
                     kp_error *error)
{
    const bool ok = !expected->unrounded || ask(instance, instance->unrounded_args, expected, slow);
    for (int64_t i = 0; expected->unrounded && i < expected->count; i++)
        expected->unrounded[i] = expected->truths[i].value;
    if (ok && ask(instance, instance->args, expected, slow))
        return true;
    const char *cause = kp_host.reference_failure ? kp_host.reference_failure() : NULL;
    return kp_fail(error, cause ? KP_EXIT_USAGE : KP_EXIT_MACHINE, "the reference of %s %s",
                   instance->op->about.name, cause ? cause : "ran out of memory");
}

bool kp_ask_reference(const kp_expected *expected, const kp_instance *instance, kp_error *error)
{
    return evaluate(expected, instance, false, error);
}

bool kp_expect_range(kp_expected *expected, const kp_instance *instance, size_t tensor,
                     int64_t first, int64_t count, kp_error *error)
{
    const int64_t left = instance->tensors[tensor].count - first;
    start(expected, instance, tensor, left < count ? left : count);
    for (int64_t i = 0; i < expected->count; i++)
        expected->indices[i] = first + i;
    return evaluate(expected, instance, false, error);
}

static bool evaluate_step(const kp_expected *expected, const kp_pace *pace, kp_error *error)
{
    kp_expected step = *expected;
    step.count = pace->count;
    step.indices += pace->first;
    step.truths += pace->first;
    step.unrounded = step.unrounded ? step.unrounded + pace->first : NULL;
    return evaluate(&step, pace->instance, pace->last_seconds > 1e-3, error);
}

static int64_t declared_sample_size(const kp_instance *instance, size_t tensor)
{
    const int64_t all = instance->tensors[tensor].count;
    if (all <= LEAST_SAMPLE)
        return all;
    const double affordable = REFERENCE_NANOSECONDS / fmax(element_cost(instance, tensor), 1);
    if (all <= KP_EXPECTED_STEP && (double)all <= affordable)
        return all;
    return (int64_t)fmin(fmax(affordable, LEAST_SAMPLE), GREATEST_SAMPLE);
}

/* Both ends, and one from each of equal stretches between: spread evenly, and already in order. */
static void start_sample(kp_expected *expected, const kp_instance *instance, size_t tensor,
                         int64_t count)
{
    const int64_t all = instance->tensors[tensor].count;
    start(expected, instance, tensor, count);
    const int64_t end = count == all ? (count + 1) / 2 : count / 8;
    for (int64_t i = 0; i < end; i++) {
        expected->indices[i] = i;
        expected->indices[count - 1 - i] = all - 1 - i;
    }
    const int64_t stretches = count - 2 * end;
    for (int64_t i = 0; i < stretches; i++) {
        const int64_t length = (all - 2 * end) / stretches;
        const int64_t longer = (all - 2 * end) % stretches;
        const int64_t from = end + i * length + (i < longer ? i : longer);
        expected->indices[end + i] =
            from + kp_random_below(instance->seed + tensor, i, length + (i < longer));
    }
}

/* Begins again with fewer elements, if those that are left would take too long. */
static bool cut_sample(kp_expected *expected, kp_pace *pace)
{
    const kp_instance *instance = pace->instance;
    const double each = pace->seconds_each;
    const int64_t left = pace->total - pace->first;
    if ((double)left * each <= MOST_SECONDS || left <= LEAST_SLOW_SAMPLE)
        return false;
    const int64_t count = (int64_t)fmax(MOST_SECONDS / 2 / each, LEAST_SLOW_SAMPLE);
    kp_progress_clear();
    kp_say("the reference of %s takes %.2g ms for an element of %s, so its sample is cut to %lld",
           instance->op->about.name, 1e3 * each, instance->op->tensors[pace->tensor].name,
           (long long)count);
    kp_expected whole = *expected;
    start_sample(expected, instance, pace->tensor, count);
    kp_expected_free(&whole);
    *pace = kp_pace_start(instance, pace->tensor, count);
    return true;
}

bool kp_expect_sample(kp_expected *expected, const kp_instance *instance, size_t tensor,
                      kp_error *error)
{
    start_sample(expected, instance, tensor, declared_sample_size(instance, tensor));
    bool cut = false;
    for (kp_pace pace = kp_pace_start(instance, tensor, expected->count); kp_pace_next(&pace);) {
        if (!cut && cut_sample(expected, &pace))
            cut = true;
        else if (!evaluate_step(expected, &pace, error))
            return false;
    }
    expected->blind_spot = kp_blind_spot(expected, &instance->tensors[tensor]);
    return true;
}

static int rising(const void *a, const void *b)
{
    const int64_t x = *(const int64_t *)a;
    const int64_t y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

bool kp_expect_others(kp_expected *expected, const kp_instance *instance, const kp_expected *known,
                      const int64_t *indices, int64_t count, kp_error *error)
{
    start(expected, instance, known->tensor, count);
    int64_t *own = expected->indices;
    for (int64_t i = 0; i < count; i++)
        own[i] = indices[i];
    qsort(own, (size_t)count, sizeof *own, rising);
    expected->count = 0;
    for (int64_t i = 0; i < count; i++)
        if ((!expected->count || own[i] != own[expected->count - 1]) &&
            kp_expected_find(known, own[i]) < 0)
            own[expected->count++] = own[i];
    for (int64_t i = 0; expected->unrounded && i < expected->count; i++)
        expected->unrounded[i] = (double)NAN;
    kp_expected stored_only = *expected;
    stored_only.unrounded = NULL;
    return evaluate(&stored_only, instance, true, error);
}

int64_t kp_expected_find(const kp_expected *expected, int64_t index)
{
    const int64_t *found =
        bsearch(&index, expected->indices, (size_t)expected->count, sizeof index, rising);
    return found ? found - expected->indices : -1;
}

static void *insert(void *items, int64_t count, size_t size, int64_t at, const void *item)
{
    char *bytes = kp_allocated(realloc(items, (size_t)(count + 1) * size));
    char *place = bytes + (size_t)at * size;
    memmove(place + size, place, (size_t)(count - at) * size);
    memcpy(place, item, size);
    return bytes;
}

void kp_expected_add(kp_expected *expected, int64_t index, const kp_truth *truth)
{
    if (kp_expected_find(expected, index) >= 0)
        return;
    const int64_t count = expected->count++;
    const double unknown = (double)NAN;
    int64_t at = 0;
    while (at < count && expected->indices[at] < index)
        at++;
    expected->indices = insert(expected->indices, count, sizeof index, at, &index);
    expected->truths = insert(expected->truths, count, sizeof *truth, at, truth);
    if (expected->unrounded)
        expected->unrounded = insert(expected->unrounded, count, sizeof unknown, at, &unknown);
}

void kp_expected_free(kp_expected *expected)
{
    free(expected->indices);
    free(expected->truths);
    free(expected->unrounded);
    *expected = (kp_expected){0};
}
