#include "harness/check/expected.h"

#include "harness/support/host.h"
#include "harness/support/memory.h"

#include <stdlib.h>

/* Of one core, for one output. */
static const double REFERENCE_NANOSECONDS = 1e9;
enum { LEAST_SAMPLE = 1 << 10, GREATEST_SAMPLE = 1 << 17 };

static double element_cost(const kp_instance *instance, size_t tensor)
{
    const kp_op *op = instance->op;
    if (op->reference.cost)
        return op->reference.cost(instance->args, (int)tensor);
    const kp_work work = kp_instance_work(instance);
    const double all = work.bytes + 4 * (work.fp32 + work.fp64) + 20 * work.exps;
    return 20 + all / fmax(1, (double)instance->tensors[tensor].count);
}

static bool ask(const kp_instance *instance, const void *args, const kp_expected *expected)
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
#pragma omp parallel for schedule(dynamic, 64) if (expected->count > 256)
    for (int64_t i = 0; i < expected->count; i++)
        expected->truths[i] = reference->element(args, tensor, expected->indices[i]);
    return true;
}

static void start(kp_expected *expected, const kp_instance *instance, size_t tensor, int64_t count)
{
    const kp_dtype dtype = instance->tensors[tensor].dtype;
    const bool exact = instance->op->tensors[tensor].exact || !kp_dtype_is_float(dtype);
    *expected = (kp_expected){
        .tensor = tensor,
        .rule = {dtype, instance->op->reference.k, exact},
        .count = count,
        .indices = kp_alloc((size_t)count, sizeof *expected->indices),
        .truths = kp_alloc((size_t)count, sizeof *expected->truths),
    };
}

static bool evaluate(kp_expected *expected, const kp_instance *instance, kp_error *error)
{
    bool ok = true;
    if (instance->unrounded_args) {
        ok = ask(instance, instance->unrounded_args, expected);
        expected->unrounded = kp_alloc((size_t)expected->count, sizeof *expected->unrounded);
        for (int64_t i = 0; i < expected->count; i++)
            expected->unrounded[i] = expected->truths[i].value;
    }
    if (ok && ask(instance, instance->args, expected))
        return true;
    const char *cause = kp_host.reference_failure ? kp_host.reference_failure() : NULL;
    return kp_fail(error, cause ? KP_EXIT_USAGE : KP_EXIT_MACHINE, "the reference of %s %s",
                   instance->op->about.name, cause ? cause : "ran out of memory");
}

bool kp_expect_range(kp_expected *expected, const kp_instance *instance, size_t tensor,
                     int64_t first, int64_t count, kp_error *error)
{
    const int64_t left = instance->tensors[tensor].count - first;
    start(expected, instance, tensor, left < count ? left : count);
    for (int64_t i = 0; i < expected->count; i++)
        expected->indices[i] = first + i;
    return evaluate(expected, instance, error);
}

bool kp_expect_sample(kp_expected *expected, const kp_instance *instance, size_t tensor,
                      kp_error *error)
{
    const int64_t all = instance->tensors[tensor].count;
    const double affordable = all <= LEAST_SAMPLE
                                  ? HUGE_VAL
                                  : REFERENCE_NANOSECONDS / fmax(element_cost(instance, tensor), 1);
    if (all <= KP_EXPECTED_STEP && (double)all <= affordable)
        return kp_expect_range(expected, instance, tensor, 0, all, error);

    const int64_t count = (int64_t)fmin(fmax(affordable, LEAST_SAMPLE), GREATEST_SAMPLE);
    start(expected, instance, tensor, count);
    const int64_t end = count / 8;
    for (int64_t i = 0; i < end; i++) {
        expected->indices[i] = i;
        expected->indices[count - 1 - i] = all - 1 - i;
    }
    /* One from each of equal stretches between the ends: spread evenly, and already in order. */
    const int64_t stretches = count - 2 * end;
    const int64_t length = (all - 2 * end) / stretches;
    const int64_t longer = (all - 2 * end) % stretches;
    for (int64_t i = 0; i < stretches; i++) {
        const int64_t from = end + i * length + (i < longer ? i : longer);
        expected->indices[end + i] =
            from + kp_random_below(instance->seed + tensor, i, length + (i < longer));
    }
    return evaluate(expected, instance, error);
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
    expected->count = 0;
    for (int64_t i = 0; i < count; i++)
        if (!bsearch(&indices[i], known->indices, (size_t)known->count, sizeof *indices, rising))
            expected->indices[expected->count++] = indices[i];
    qsort(expected->indices, (size_t)expected->count, sizeof *indices, rising);
    return evaluate(expected, instance, error);
}

void kp_expected_free(kp_expected *expected)
{
    free(expected->indices);
    free(expected->truths);
    free(expected->unrounded);
    *expected = (kp_expected){0};
}
