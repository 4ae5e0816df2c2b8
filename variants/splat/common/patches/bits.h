/* Prefix sums, searches and bit matrices, for dealing work to threads. */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_BITS_H
#define VARIANTS_SPLAT_COMMON_PATCHES_BITS_H

#include "kernproof/device/warp.h"

namespace
{

/* Hides where a value came from, so that the compiler keeps it in a register. It would otherwise
 * derive it again at every turn of an inner loop. */
template <typename T>
__device__ __forceinline__ T in_register(T value)
{
#ifdef __CUDACC__
    if constexpr (std::is_same_v<T, float>)
        asm volatile("" : "+f"(value));
    else
        asm volatile("" : "+r"(value));
#endif
    return value;
}

/* threadIdx.x, read anew. What follows from it is then not hoisted out of the loop over batches,
 * where it would take registers from the inner loop. */
__device__ __forceinline__ unsigned thread_number()
{
#ifdef __CUDACC__
    unsigned thread;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    return thread;
#else
    return threadIdx.x;
#endif
}

__device__ __forceinline__ int warp_index()
{
    return static_cast<int>(threadIdx.x / 32);
}

/* kp_warp_running_sum in half the instructions: the shuffle itself tells which lanes add. */
__device__ __forceinline__ int running_sum(int value)
{
#ifdef __CUDACC__
#pragma unroll
    for (int step = 1; step < 32; step *= 2)
        asm volatile("{ .reg .pred exists; .reg .b32 below;\n"
                     "shfl.sync.up.b32 below|exists, %0, %1, 0, 0xFFFFFFFF;\n"
                     "@exists add.s32 %0, %0, below; }"
                     : "+r"(value)
                     : "r"(step));
    return value;
#else
    return kp_warp_running_sum(value);
#endif
}

struct prefix_sum {
    int before, total;
};

/* Over the block. `warp_sums`, in shared memory, is in use until the caller's next barrier. */
__device__ __forceinline__ prefix_sum block_prefix_sum(int value, int *warp_sums)
{
    const int through = running_sum(value);
    if (kp_lane() == 31)
        warp_sums[warp_index()] = through;
    __syncthreads();
    const int sum = kp_lane() < static_cast<int>(blockDim.x / 32) ? warp_sums[kp_lane()] : 0;
    return {kp_warp_total(kp_lane() < warp_index() ? sum : 0) + through - value,
            kp_warp_total(sum)};
}

/* The last i below Count, a power of two, with `rising(i) <= value`. */
template <int Count, typename Rising>
__device__ __forceinline__ int last_at_most(int value, Rising rising)
{
    int found = 0;
#pragma unroll
    for (int step = Count / 2; step > 0; step /= 2)
        found += rising(found + step) <= value ? step : 0;
    return found;
}

/* The same in an array. Stepping a pointer saves the arithmetic of an address at each step. */
template <int Count, typename T>
__device__ __forceinline__ const T *last_at_most_in(const T *rising, int value)
{
#pragma unroll
    for (int step = Count / 2; step > 0; step /= 2)
        if (rising[step] <= value)
            rising += step;
    return rising;
}

/* By the count modulo 32. */
__device__ __forceinline__ unsigned rotate_left(unsigned word, unsigned count)
{
#ifdef __CUDACC__
    return __funnelshift_l(word, word, count);
#else
    return word << (count & 31) | word >> (-count & 31);
#endif
}

/* Its `count` lowest bits, or all if that is 32 or more. */
__device__ __forceinline__ unsigned low_bits(unsigned word, unsigned count)
{
#ifdef __CUDACC__
    asm("szext.clamp.u32 %0, %0, %1;" : "+r"(word) : "r"(count));
    return word;
#else
    return count < 32 ? word & ((1U << count) - 1) : word;
#endif
}

/* Clears the highest set bit, and returns its position: -1 if there is none. */
__device__ __forceinline__ int take_top_bit(unsigned *word)
{
    const int position = 31 - __clz(*word);
    *word = low_bits(*word, position);
    return position;
}

/* The same of 64 bits, the upper half in y. */
__device__ __forceinline__ int take_top_bit(uint2 *words)
{
    const bool high = words->y != 0;
    int position = 31 - __clz(high ? words->y : words->x);
    words->y = low_bits(words->y, position);
    position += high ? 32 : 0;
    words->x = low_bits(words->x, position);
    return position;
}

/* Without its `count` highest set bits. It has more than that, or `count` is 0. */
__device__ __forceinline__ unsigned without_top_bits(unsigned word, int count)
{
    const int cleared =
        last_at_most<32>(count, [word](int top) { return __popc(word >> (32 - top)); });
    return word & ~0U >> cleared;
}

/* Bits `first` to `last`, both within 0 to 31. */
__device__ __forceinline__ unsigned bit_range(int first, int last)
{
    return ~0U << first & ~0U >> (31 - last);
}

/* The warp's words as a 32 x 32 matrix: bit j of lane i becomes bit i of lane j. */
__device__ __forceinline__ unsigned transpose_bits(unsigned word, unsigned lane)
{
    const auto from = [&](int side) { return __shfl_xor_sync(KP_ALL_LANES, word, side); };
    word = __byte_perm(word, from(16), lane & 16 ? 0x3276 : 0x5410);
    word = __byte_perm(word, from(8), lane & 8 ? 0x3715 : 0x6240);
#pragma unroll
    for (int side = 4; side > 0; side /= 2) {
        const unsigned lower_halves = ~0U / ((1U << side) + 1);
        const unsigned kept = in_register(lane & side ? ~lower_halves : lower_halves);
        word = (word & kept) | (rotate_left(from(side), lane & side ? 32 - side : side) & ~kept);
    }
    return word;
}

} // namespace

#endif
