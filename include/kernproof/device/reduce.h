/* Atomic additions of 16-bit pairs to global memory. CUDA's atomicAdd for them waits for the old
 * value even when nothing reads it. */
#ifndef KERNPROOF_DEVICE_REDUCE_H
#define KERNPROOF_DEVICE_REDUCE_H

#include "kernproof/device.h"

namespace
{

/* The sums are rounded to T, which is kp_f16 or kp_bf16. `address` must be aligned to the pair. */
template <typename T>
__device__ __forceinline__ void kp_atomic_add_pair(T *address, const kp_pack<T, 2> &terms)
{
    constexpr bool HALF = std::is_same_v<T, kp_f16>;
    using pair = std::conditional_t<HALF, __half2, __nv_bfloat162>;
#ifdef __CUDA_ARCH__
    const auto bits = kp_bit_cast<unsigned>(terms);
    if constexpr (HALF)
        asm volatile("red.global.add.noftz.f16x2 [%0], %1;" ::"l"(address), "r"(bits) : "memory");
    else if constexpr (__CUDA_ARCH__ >= 900)
        asm volatile("red.global.add.noftz.bf16x2 [%0], %1;" ::"l"(address), "r"(bits) : "memory");
    else
#endif
        atomicAdd(reinterpret_cast<pair *>(address), kp_bit_cast<pair>(terms));
}

} // namespace

#endif
