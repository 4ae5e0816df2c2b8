/* What is expected of one kernel's outputs in particular. Its bounds follow the precision that it
 * declares; and where the right answer is not unique, the truths follow what it wrote. */
#ifndef HARNESS_CHECK_ANSWER_H
#define HARNESS_CHECK_ANSWER_H

#include "harness/check/buffers.h"

typedef struct {
    kp_precision precision;
    void *outputs[KP_MAX_TENSORS]; /* in host memory; null for one that is not needed */
} kp_answer;

static inline kp_precision kp_precision_of(const kp_variant *variant)
{
    return (kp_precision){variant->computes_in, variant->accumulates_in};
}

/* Add one output, or all, of the launch that has just ended. */
bool kp_answer_download(kp_answer *answer, const kp_buffers *buffers, size_t tensor,
                        kp_error *error);
bool kp_answer_download_all(kp_answer *answer, const kp_buffers *buffers, kp_error *error);
void kp_answer_free(kp_answer *answer);

/* `own` shares the memory of `common`, and is freed by kp_own_expected_free even after a failure.
 */
bool kp_expect_of(kp_expected *own, const kp_expected *common, const kp_instance *instance,
                  const kp_answer *answer, kp_error *error);
void kp_own_expected_free(kp_expected *own, const kp_expected *common);

#endif
