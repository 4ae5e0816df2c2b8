/* The least and the greatest of an integer over a whole warp: one instruction from sm_80 on. */
#ifndef KERNPROOF_DEVICE_WARP_H
#define KERNPROOF_DEVICE_WARP_H

#include "kernproof/device.h"

namespace
{

__device__ __forceinline__ int kp_warp_max(int value)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    return __reduce_max_sync(KP_ALL_LANES, value);
#else
    for (int flip = 16; flip > 0; flip /= 2)
        value = max(value, __shfl_xor_sync(KP_ALL_LANES, value, flip));
    return value;
#endif
}

__device__ __forceinline__ int kp_warp_min(int value)
{
    return ~kp_warp_max(~value);
}

} // namespace

#endif
