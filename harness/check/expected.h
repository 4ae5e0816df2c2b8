/* What the reference says of some elements of one output. */
#ifndef HARNESS_CHECK_EXPECTED_H
#define HARNESS_CHECK_EXPECTED_H

#include "harness/check/bound.h"
#include "harness/check/pace.h"

typedef struct {
    size_t tensor;
    kp_tolerance tolerance;
    int64_t count;
    int64_t *indices; /* rising */
    kp_truth *truths;
    double *unrounded;   /* the true values on the unrounded inputs; null where they are the same */
    kp_brief blind_spot; /* of a sample: where zeros would pass, as "[3,:]"; or empty */
} kp_expected;

/* Without a declared precision. */
kp_tolerance kp_tolerance_of(const kp_instance *instance, size_t tensor);

/* Each is freed by kp_expected_free, even after a failure. */

/* Every element where that is cheap; else both ends and a seeded sample. The choice depends on the
 * case and the seed alone, unless the reference proves far slower than it declares. */
bool kp_expect_sample(kp_expected *expected, const kp_instance *instance, size_t tensor,
                      kp_error *error);
/* `count` elements in a row, or as many as are left. */
bool kp_expect_range(kp_expected *expected, const kp_instance *instance, size_t tensor,
                     int64_t first, int64_t count, kp_error *error);
/* Those of `indices`, in any order and perhaps repeated, that `known` lacks. They are only to be
 * judged, so their unrounded values are NaN. */
bool kp_expect_others(kp_expected *expected, const kp_instance *instance, const kp_expected *known,
                      const int64_t *indices, int64_t count, kp_error *error);

/* Fills in the truths at indices that are set. */
bool kp_ask_reference(const kp_expected *expected, const kp_instance *instance, kp_error *error);

/* The position of an element; or -1. */
int64_t kp_expected_find(const kp_expected *expected, int64_t index);
/* Adds an element, unless it is there. */
void kp_expected_add(kp_expected *expected, int64_t index, const kp_truth *truth);

void kp_expected_free(kp_expected *expected);

#endif
