/* Prefix sums, maxima and minima of an integer over a whole warp, in a one-dimensional block. */
#ifndef KERNPROOF_DEVICE_WARP_H
#define KERNPROOF_DEVICE_WARP_H

#include "kernproof/device.h"

namespace
{

__device__ inline int kp_lane()
{
    return static_cast<int>(threadIdx.x % 32);
}

/* The inclusive prefix sum: over this lane and those below it. */
__device__ inline int kp_warp_running_sum(int value)
{
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
        const int below = __shfl_up_sync(KP_ALL_LANES, value, step);
        value += kp_lane() >= step ? below : 0;
    }
    return value;
}

/* This and kp_warp_max are one instruction from sm_80 on. */
__device__ __forceinline__ int kp_warp_total(int value)
{
#if KP_DEVICE_SM >= 80
    return __reduce_add_sync(KP_ALL_LANES, value);
#else
    return kp_warp_sum(value);
#endif
}

__device__ __forceinline__ int kp_warp_max(int value)
{
#if KP_DEVICE_SM < 80
    for (int flip = 16; flip > 0; flip /= 2)
        value = max(value, __shfl_xor_sync(KP_ALL_LANES, value, flip));
    return value;
#else
    return __reduce_max_sync(KP_ALL_LANES, value);
#endif
}

__device__ __forceinline__ int kp_warp_min(int value)
{
    return ~kp_warp_max(~value);
}

} // namespace

#endif
