/* Reciprocals and roots in one instruction each. Subnormal arguments and results count as zero. The
 * CPU versions are correctly rounded. */
#ifndef KERNPROOF_DEVICE_APPROXIMATE_H
#define KERNPROOF_DEVICE_APPROXIMATE_H

#include "kernproof/device.h"

namespace
{

#ifndef __CUDACC__
inline float kp_emu_flushed(float x)
{
    return fabsf(x) < 0x1p-126F ? copysignf(0, x) : x;
}
#endif

/* 1 / x, within 1 ulp. */
__device__ __forceinline__ float kp_fast_reciprocal(float x)
{
#ifdef __CUDACC__
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(x));
    return reciprocal;
#else
    return kp_emu_flushed(1 / kp_emu_flushed(x));
#endif
}

/* The square root, to a relative error of 2^-23. */
__device__ __forceinline__ float kp_fast_sqrt(float x)
{
#ifdef __CUDACC__
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
#else
    return sqrtf(kp_emu_flushed(x));
#endif
}

} // namespace

#endif
