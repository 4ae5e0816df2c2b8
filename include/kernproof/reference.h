/* What is right. A reference takes the inputs exactly as they are stored, through host pointers; an
 * `updated` output holds its starting values. To measure what a 16-bit dtype costs, the harness
 * also calls it with dtype=f32 and the unrounded inputs.
 */
#ifndef KERNPROOF_REFERENCE_H
#define KERNPROOF_REFERENCE_H

#include "kernproof/plugin.h"
#include "kernproof/storage.h"
#include "kernproof/truth.h"

#define KP_REFERENCE_FIELDS(Args)                                                                 \
    uint32_t struct_size;                                                                         \
    kp_kind kind;                                                                                 \
    const char *op;                                                                               \
    double k; /* the K of the bound in truth.h; give its reasoning beside it */                   \
    /* One output element, from any thread. */                                                    \
    kp_truth (*element)(const Args *args, int tensor, int64_t index);                             \
    /* Or many at once, where they share work (a scatter). Indices rise, and `truths` starts      \
     * zeroed. Returns false if memory is short. */                                               \
    bool (*elements)(const Args *args, int tensor, const int64_t *indices, int64_t count,         \
                     kp_truth *truths);                                                           \
    /* Optional: about how many nanoseconds of one core an element takes. It decides how many     \
     * elements of a large output are compared. By default it follows from the least work. */     \
    double (*cost)(const Args *args, int tensor);                                                 \
    /* For answers that are not unique. The arguments then point to what the kernel wrote, too:   \
     * where an element of that is valid, return it as the truth, and else one that would be. The \
     * pointer is null where no kernel has written that output; an `updated` one keeps its start. \
     */                                                                                           \
    bool reads_outputs;

typedef struct {
    KP_REFERENCE_FIELDS(void)
} kp_reference;

#define KP_REFERENCE(op_name, ...)                                                                \
    KP_REGISTER(reference_##op_name, KP_REFERENCE_FIELDS(kp_##op_name##_args), KP_KIND_REFERENCE, \
                .op = #op_name, __VA_ARGS__)

#endif
