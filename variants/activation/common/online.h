/* Online softmax: the maximum and the sum of exponentials of a row in one pass. The sum is scaled
 * down whenever the maximum grows. */
#ifndef VARIANTS_ACTIVATION_COMMON_ONLINE_H
#define VARIANTS_ACTIVATION_COMMON_ONLINE_H

#include "variants/activation/common/elementary.h"
#include "variants/activation/common/shuffles.h"

#include <float.h>

namespace
{

/* Of some of a row's values. */
struct alignas(8) row_statistics {
    float max;
    float sum; /* of e^(x - max) */
};

/* A finite maximum gives minus infinity the weight 0, where an infinite one would give NaN. */
__device__ __forceinline__ row_statistics no_values()
{
    return {-FLT_MAX, 0};
}

template <typename T, int N>
__device__ __forceinline__ void accumulate(row_statistics &row, const kp_pack<T, N> &values)
{
    float max = row.max;
#pragma unroll
    for (const T value : values.at)
        max = fmaxf(max, kp_widen(value));
    float sum = exponential<T>(kp_widen(values.at[0]) - max);
#pragma unroll
    for (int i = 1; i < N; i++)
        sum += exponential<T>(kp_widen(values.at[i]) - max);
    row = {max, fmaf(row.sum, exponential<T>(row.max - max), sum)};
}

template <typename T>
__device__ __forceinline__ row_statistics merge(row_statistics a, row_statistics b)
{
    const float max = fmaxf(a.max, b.max);
    return {max, a.sum * exponential<T>(a.max - max) + b.sum * exponential<T>(b.max - max)};
}

/* Over each aligned group of `lanes` lanes, a power of two. */
template <typename T>
__device__ __forceinline__ row_statistics merge_lanes(row_statistics part, int lanes)
{
    const float max = max_across(part.max, lanes);
    return {max, sum_across(part.sum * exponential<T>(part.max - max), lanes)};
}

using warp_statistics = row_statistics[32];

/* Over a block whose size is a power of two, in every thread. A kernel may call it once. */
template <typename T>
__device__ __forceinline__ row_statistics merge_block(row_statistics part)
{
    KP_SHARED(of_warp, warp_statistics);
    const auto warps = static_cast<int>(blockDim.x / 32);
    part = merge_lanes<T>(part, 32);
    if (warps == 1)
        return part;
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = part;
    __syncthreads();
    return merge_lanes<T>(of_warp[threadIdx.x & (warps - 1)], warps);
}

template <typename T, int N>
__device__ __forceinline__ kp_pack<T, N> normalised(const kp_pack<T, N> &values, row_statistics row)
{
    const float factor = kp_fast_reciprocal(row.sum);
    float results[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        results[i] = exponential<T>(kp_widen(values.at[i]) - row.max) * factor;
    return kp_narrow_pack<T, N>(results);
}

} // namespace

#endif
