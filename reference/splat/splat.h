/* The references of splat_forward and splat_backward, as kp_reference.elements takes them. */
#ifndef REFERENCE_SPLAT_H
#define REFERENCE_SPLAT_H

#include "kernels/splat/splat.h"
#include "kernproof/truth.h"

/* A term of the quadratic form passes through at most 8 roundings (the offset and 1/sigma twice
 * each, three products, a sum), and the scale counts every term once. */
#define KP_SPLAT_K 8

bool kp_splat_true_image(const kp_splat_args *args, int tensor, const int64_t *indices,
                         int64_t count, kp_truth *truths);

bool kp_splat_true_gradients(const kp_splat_args *args, int tensor, const int64_t *indices,
                             int64_t count, kp_truth *truths);

#endif
