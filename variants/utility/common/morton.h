/* Spreading a coordinate's bits to every third place, and gathering them again. */
#ifndef VARIANTS_UTILITY_COMMON_MORTON_H
#define VARIANTS_UTILITY_COMMON_MORTON_H

#include "kernproof/device.h"

namespace
{

/* Ones where `count` bits lie while they travel in runs of `run`, each run at three times its
 * place. */
template <typename Code>
__host__ __device__ constexpr Code run_mask(int count, int run)
{
    Code mask = 0;
    for (int bit = 0; bit < count; bit++)
        mask |= Code{1} << (bit / run * run * 3 + bit % run);
    return mask;
}

/* Each step halves the runs. The two copies never overlap, so their sum is one multiplication. */
template <typename Code, int Count, int Run = 1>
__device__ __forceinline__ Code spread(Code coordinate)
{
    constexpr Code MASK = run_mask<Code>(Count, Run);
    if constexpr (Run >= Count)
        return coordinate & MASK;
    else
        return spread<Code, Count, 2 * Run>(coordinate) * (1 + (Code{1} << 2 * Run)) & MASK;
}

template <typename Code, int Count, int Run = 1>
__device__ __forceinline__ Code gathered(Code code)
{
    constexpr Code MASK = run_mask<Code>(Count, Run);
    const Code runs = code & MASK;
    if constexpr (Run >= Count)
        return runs;
    else
        return gathered<Code, Count, 2 * Run>(runs | runs >> 2 * Run);
}

/* The bits of each coordinate in a code. */
template <typename Code>
constexpr int AXIS_BITS = 8 * sizeof(Code) / 3;

/* A 63-bit code as two 32-bit words: the low one takes 10 bits of a coordinate, and the high 11. */
constexpr int MORTON_LOW_BITS = 10;
constexpr int MORTON_HIGH_BITS = 11;

/* Calls `body` with the codes of the width that the arguments name. */
template <typename Args, typename Body>
kp_status with_codes(const Args *args, Body body)
{
    return args->bits == 30 ? body(args->codes) : body(args->codes64);
}

} // namespace

#endif
