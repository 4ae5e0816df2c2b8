/* What the naive encoder and decoder share. */
#ifndef VARIANTS_TOKENS_NAIVE_BITS_H
#define VARIANTS_TOKENS_NAIVE_BITS_H

#include "kernels/tokens/tokens.h"
#include "kernproof/device.h"

namespace
{

/* Moves `count` bits of `from`, from position `first` on, to position `to`. */
__device__ inline unsigned move_bits(unsigned from, int first, int count, int to)
{
    unsigned field = 0;
    for (int bit = 0; bit < count; bit++)
        field += (from >> (first + bit) & 1U) << (to + bit);
    return field;
}

template <typename Args>
const char *refuse_wide_index(const Args *args, const kp_context *)
{
    return args->n > INT64_C(1) << 31 ? "its 32-bit index ends at 2^31 values" : nullptr;
}

} // namespace

#endif
