/* What the tests of the two encodings share: asking a reference, and reading known answers. */
#ifndef TESTS_HASHGRID_SUPPORT_H
#define TESTS_HASHGRID_SUPPORT_H

#include "harness/catalog/catalog.h"
#include "harness/check/bound.h"
#include "harness/support/json.h"
#include "tests/support/test.h"

#include <stdlib.h>

typedef struct {
    kp_tolerance tolerance;
    int64_t count;
    kp_truth *of; /* the caller frees it */
} truths;

static inline const kp_op *operation(const char *name)
{
    static kp_catalog catalog;
    kp_error error;
    assert_true(catalog.count || kp_catalog_open(&catalog, &(kp_strings){0}, &error));
    const kp_op *op = kp_find_op(&catalog, name, &error);
    assert_non_null(op);
    return op;
}

/* All `count` elements of an output, by the operation's registered reference. */
static inline truths ask(const char *name, const void *args, const char *output, int64_t count)
{
    const kp_op *op = operation(name);
    const int tensor = kp_find_tensor(op, output, NULL);
    assert_true(tensor >= 0);

    const truths all = {{KP_F32, op->reference.k, false}, count, kp_alloc(count, sizeof *all.of)};
    int64_t *indices = kp_alloc(count, sizeof *indices);
    for (int64_t i = 0; i < count; i++) {
        indices[i] = i;
        if (op->reference.element)
            all.of[i] = op->reference.element(args, tensor, i);
    }
    if (op->reference.elements)
        assert_true(op->reference.elements(args, tensor, indices, count, all.of));
    free(indices);
    return all;
}

/* Frees the truths. */
static inline double dot_with(truths all, const float *values)
{
    double sum = 0;
    for (int64_t i = 0; i < all.count; i++)
        sum += all.of[i].value * values[i];
    free(all.of);
    return sum;
}

/* Whether an output that is right but for this gain on elements `from` to `to` fails the check. */
static inline bool rejects(truths all, int64_t from, int64_t to, double gain)
{
    for (int64_t i = from; i < to; i++)
        if (kp_excess(&all.tolerance, &all.of[i], (float)(gain * all.of[i].value)) > 1)
            return true;
    return false;
}

/* Multiples of 2^-16, so that a small step is exact. */
static inline void fill(float *values, int64_t count, uint64_t seed, double low, double high)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(rint(kp_uniform(seed, i, low, high) * 0x1p16) * 0x1p-16);
}

/* tiny-cuda-nn's own answers, or null if the build was not given them. */
static inline cJSON *read_known_answers(void)
{
    cJSON *answers = NULL;
    kp_error error;
    if (*KP_ENCODINGS_JSON && !kp_json_read(KP_ENCODINGS_JSON, &answers, &error))
        fail_msg("%s", error.message);
    return answers;
}

/* A member that must be there and, if it is an array, must not be empty. */
static inline const cJSON *member(const cJSON *object, const char *key)
{
    const cJSON *found = kp_json_get(object, key);
    assert_non_null(found);
    assert_true(!cJSON_IsArray(found) || cJSON_GetArraySize(found) > 0);
    return found;
}

static inline double number_at(const cJSON *array, int index)
{
    assert_true(cJSON_IsNumber(cJSON_GetArrayItem(array, index)));
    return cJSON_GetArrayItem(array, index)->valuedouble;
}

/* Returns how many there are. */
static inline int read_floats(const cJSON *array, float *values)
{
    for (int i = 0; i < cJSON_GetArraySize(array); i++)
        values[i] = (float)number_at(array, i);
    return cJSON_GetArraySize(array);
}

#endif
