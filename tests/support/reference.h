/* Asking a built-in operation's reference, by name. */
#ifndef TESTS_SUPPORT_REFERENCE_H
#define TESTS_SUPPORT_REFERENCE_H

#include "kernproof/reference.h"
#include "tests/support/test.h"

/* Element `index` of the output, for an operation whose reference does not ask which output. */
static inline kp_truth reference_element(const char *op, const void *args, int64_t index)
{
    for (const void *const *at = __start_kp_descriptors; at != __stop_kp_descriptors; at++) {
        const kp_reference *reference = *at;
        if (reference->kind != KP_KIND_REFERENCE || strcmp(reference->op, op) != 0)
            continue;
        if (reference->element)
            return reference->element(args, 0, index);
        kp_truth truth = kp_exact(0);
        assert_true(reference->elements(args, 0, &index, 1, &truth));
        return truth;
    }
    fail_msg("%s has no reference", op);
    return kp_exact((double)NAN);
}

#endif
