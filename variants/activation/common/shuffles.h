/* Reductions over each aligned group of `lanes` lanes, a power of two that is known only at run
 * time. Every lane gets its group's result, and the order of a sum is fixed. */
#ifndef VARIANTS_ACTIVATION_COMMON_SHUFFLES_H
#define VARIANTS_ACTIVATION_COMMON_SHUFFLES_H

#include "kernproof/device.h"

namespace
{

template <typename Combine>
__device__ __forceinline__ float reduce_across(float value, int lanes, Combine combine)
{
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
        if (step >= lanes)
            break;
        value = combine(value, __shfl_xor_sync(KP_ALL_LANES, value, step));
    }
    return value;
}

__device__ __forceinline__ float max_across(float value, int lanes)
{
    return reduce_across(value, lanes, [](float a, float b) { return fmaxf(a, b); });
}

__device__ __forceinline__ float sum_across(float value, int lanes)
{
    return reduce_across(value, lanes, [](float a, float b) { return a + b; });
}

} // namespace

#endif
