/* Between storage types and the type that arithmetic is done in, and fast special functions. */
#ifndef KERNPROOF_DEVICE_NUMBERS_H
#define KERNPROOF_DEVICE_NUMBERS_H

#include "kernproof/device/dispatch.h"
#include "kernproof/device/memory.h"

namespace
{

/* The arithmetic type for storage type T, and the type of KP_COMPUTE tensors. */
template <typename T>
using kp_compute = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <typename T>
__device__ __forceinline__ kp_compute<T> kp_widen(T value)
{
    return static_cast<kp_compute<T>>(value);
}

/* Rounds to nearest, ties to even. */
template <typename T>
__device__ __forceinline__ T kp_narrow(kp_compute<T> value)
{
    return static_cast<T>(value);
}

/* Rounds N values, 16-bit ones two to an instruction. */
template <typename T, int N>
__device__ __forceinline__ kp_pack<T, N> kp_narrow_pack(const kp_compute<T> *values)
{
    kp_pack<T, N> pack;
    if constexpr (sizeof(T) == 2 && N % 2 == 0) {
        kp_pack<unsigned, N / 2> pairs;
#pragma unroll
        for (int i = 0; i < N / 2; i++) {
            const float x = values[2 * i];
            const float y = values[2 * i + 1];
            if constexpr (std::is_same_v<T, kp_f16>)
                pairs.at[i] = kp_bit_cast<unsigned>(__floats2half2_rn(x, y));
            else
                pairs.at[i] = kp_bit_cast<unsigned>(__floats2bfloat162_rn(x, y));
        }
        pack = kp_bit_cast<kp_pack<T, N>>(pairs);
    } else {
#pragma unroll
        for (int i = 0; i < N; i++)
            pack.at[i] = kp_narrow<T>(values[i]);
    }
    return pack;
}

/* 2^x in one instruction, within 2 ulps. A subnormal result becomes zero. */
__device__ __forceinline__ float kp_exp2(float x)
{
#ifdef __CUDACC__
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
#else
    return x < -126 ? 0 : exp2f(x);
#endif
}

/* The sum over each aligned group of `Lanes` lanes, in all of them, added in a fixed order. */
template <int Lanes = 32, typename T>
__device__ __forceinline__ T kp_warp_sum(T value)
{
#pragma unroll
    for (int step = Lanes / 2; step > 0; step /= 2)
        value += __shfl_xor_sync(KP_ALL_LANES, value, step);
    return value;
}

} // namespace

#endif
