/* The arithmetic of a tensor core, which is no IEEE sum. It is a Hopper GPU's. */
#ifndef HARNESS_BACKEND_PTX_OPCODES_TENSOR_CORE_H
#define HARNESS_BACKEND_PTX_OPCODES_TENSOR_CORE_H

#include "harness/backend/ptx/reader/types.h"

/* An element of a matrix. Its exponent is the one that its type encodes, so a subnormal number's
 * is not its own; zero's is very low. */
typedef struct {
    double value;
    int exponent;
} ptx_factor;

ptx_factor ptx_factor_of(const ptx_type *type, uint64_t bits);

/* The bits of c + a[0] b[0] + ... + a[count - 1] b[count - 1] in the type `sum`, with at most
 * `most` products to a rounding. */
uint64_t ptx_tensor_dot(const ptx_type *factors, const ptx_factor *a, const ptx_factor *b,
                        unsigned count, unsigned most, const ptx_type *sum, ptx_factor c,
                        bool saturate);

#endif
