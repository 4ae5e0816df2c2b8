/* The distribution of a variant's error, gathered element by element. */
#ifndef HARNESS_AUDIT_STUDY_H
#define HARNESS_AUDIT_STUDY_H

#include "harness/check/expected.h"

enum {
    KP_ULP_BINS = 16,            /* exactly 0, then up to 0.5, 1, 2 ... 4096 ulps, then more */
    KP_BOUND_BINS = 11,          /* tenths of the bound, then over it */
    KP_INPUT_BINS = 2 * 277 + 1, /* each signed power of two that a float has, and zero */
};

typedef struct {
    bool seen;
    double excess, ulps;
} kp_input_bin;

/* Start it zeroed. */
typedef struct {
    int64_t ulps[KP_ULP_BINS], of_bound[KP_BOUND_BINS];
    double signed_ulps, max_ulps;
    int64_t signed_count;
    int64_t overflows, flushed; /* finite, non-zero true values that came out infinite or zero */
    kp_input_bin by_input[KP_INPUT_BINS];
} kp_study;

/* `got` holds the stored elements at expected->indices. */
void kp_study_add(kp_study *study, const kp_instance *instance, const kp_expected *expected,
                  const void *got);
void kp_study_merge(kp_study *study, const kp_study *other);

/* The members of a row's "audit" that a study gives. */
cJSON *kp_study_json(const kp_study *study);

/* The first input that the operation reads. */
size_t kp_first_input(const kp_instance *instance);

#endif
