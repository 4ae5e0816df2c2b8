/* Loads and stores of a storage type that is chosen at run time, fp8 included. The branch is
 * uniform, but a tuned kernel should take its type as a template argument: see dispatch.h. */
#ifndef KERNPROOF_DEVICE_ANY_TYPE_H
#define KERNPROOF_DEVICE_ANY_TYPE_H

#include "kernproof/device.h"

#ifdef __CUDACC__
#include <cuda_fp8.h>
#endif

namespace
{

/* `dtype` is KP_E4M3 or KP_E5M2. */
__device__ inline float kp_fp8_widen(uint8_t bits, kp_dtype dtype)
{
#ifdef __CUDACC__
    return __half2float(__nv_cvt_fp8_to_halfraw(bits, dtype == KP_E4M3 ? __NV_E4M3 : __NV_E5M2));
#else
    return kp_fp8_to_float(bits, dtype);
#endif
}

/* Rounds to nearest, ties to even, and saturates. */
__device__ inline uint8_t kp_fp8_narrow(float value, kp_dtype dtype)
{
#ifdef __CUDACC__
    return __nv_cvt_float_to_fp8(value, __NV_SATFINITE, dtype == KP_E4M3 ? __NV_E4M3 : __NV_E5M2);
#else
    return kp_fp8_from_float(value, dtype);
#endif
}

/* Of f32, f16, bf16 or fp8. */
__device__ inline float kp_load_any(const void *data, kp_dtype dtype, int64_t index)
{
    if (dtype == KP_F32)
        return static_cast<const float *>(data)[index];
    if (dtype == KP_F16)
        return kp_widen(static_cast<const kp_f16 *>(data)[index]);
    if (dtype == KP_BF16)
        return kp_widen(static_cast<const kp_bf16 *>(data)[index]);
    return kp_fp8_widen(static_cast<const uint8_t *>(data)[index], dtype);
}

/* To those, or to i8, which is rounded as fp8 is. */
__device__ inline void kp_store_any(void *data, kp_dtype dtype, int64_t index, float value)
{
    if (dtype == KP_F32)
        static_cast<float *>(data)[index] = value;
    else if (dtype == KP_F16)
        static_cast<kp_f16 *>(data)[index] = kp_narrow<kp_f16>(value);
    else if (dtype == KP_BF16)
        static_cast<kp_bf16 *>(data)[index] = kp_narrow<kp_bf16>(value);
    else if (dtype == KP_I8)
        static_cast<int8_t *>(data)[index] =
            static_cast<int8_t>(rintf(fminf(fmaxf(value, -128), 127)));
    else
        static_cast<uint8_t *>(data)[index] = kp_fp8_narrow(value, dtype);
}

} // namespace

#endif
