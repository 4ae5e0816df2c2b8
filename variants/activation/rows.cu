/* softmax/rows: neighbouring lanes share a row, and hold it in registers.
 * Idea:     a row is read once, in 16-byte groups, by as few lanes as hold it. They find its
 *           maximum and the sum of the exponentials below that with shuffles.
 * Accepts:  any shape. Rows that are not aligned to 16 bytes go one value at a time.
 * Rounding: no exponent is positive, so nothing overflows and the sum is at least 1. The order of
 *           the sum is fixed.
 * Weakness: a row of over 256 groups gets a block, which reads it three times through the cache.
 */
#include "kernels/activation/activation.h"
#include "variants/activation/common/elementary.h"
#include "variants/activation/common/shuffles.h"

namespace
{

constexpr int BLOCK = 256;
constexpr int WARPS = BLOCK / 32;
constexpr int MAX_GROUPS = 8; /* in one lane's registers */

template <typename T, int N>
struct group {
    float at[N];

    __device__ __forceinline__ void load(const T *x)
    {
        const kp_pack<T, N> pack = kp_load<N>(x);
#pragma unroll
        for (int i = 0; i < N; i++)
            at[i] = kp_widen(pack.at[i]);
    }

    __device__ __forceinline__ float max_with(float so_far) const
    {
#pragma unroll
        for (int i = 0; i < N; i++)
            so_far = fmaxf(so_far, at[i]);
        return so_far;
    }

    /* Returns the sum. */
    __device__ __forceinline__ float exponentiate(float max)
    {
        float sum = 0;
#pragma unroll
        for (int i = 0; i < N; i++) {
            at[i] = exponential<T>(at[i] - max);
            sum += at[i];
        }
        return sum;
    }

    __device__ __forceinline__ void store(T *y, float factor)
    {
#pragma unroll
        for (int i = 0; i < N; i++)
            at[i] *= factor;
        kp_store(y, kp_narrow_pack<T, N>(at));
    }
};

/* Passes each warp's value to all the others: a lane gets that of warp number lane % WARPS. */
__device__ __forceinline__ float exchange_warps(float value, float *of_warp)
{
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    return of_warp[threadIdx.x % WARPS];
}

template <typename T, int N, int Groups>
__global__ void __launch_bounds__(BLOCK)
    by_lanes(const T *__restrict__ x, T *__restrict__ y, int64_t n, int width, int log2_lanes)
{
    const int lanes = 1 << log2_lanes;
    const int64_t row = kp_thread_index() >> log2_lanes;
    const int column = static_cast<int>(threadIdx.x & (lanes - 1)) * N;
    const int64_t first = row * width + column;
    const int remaining = row < n ? width - column : 0;

    group<T, N> held[Groups];
#pragma unroll
    for (int g = 0; g < Groups; g++) {
        /* A lane past the end repeats the first group of all, and its values are never used. */
        held[g].load(x + (g * lanes * N < remaining ? first + g * lanes * N : 0));
    }
    float max = -INFINITY;
#pragma unroll
    for (int g = 0; g < Groups; g++)
        if (g * lanes * N < remaining)
            max = held[g].max_with(max);
    max = max_across(max, lanes);
    float sum = 0;
#pragma unroll
    for (int g = 0; g < Groups; g++)
        if (g * lanes * N < remaining)
            sum += held[g].exponentiate(max);
    const float factor = kp_fast_reciprocal(sum_across(sum, lanes));
#pragma unroll
    for (int g = 0; g < Groups; g++)
        if (g * lanes * N < remaining)
            held[g].store(y + first + g * lanes * N, factor);
}

template <typename T, int N>
__global__ void __launch_bounds__(BLOCK)
    by_block(const T *__restrict__ x, T *__restrict__ y, int width)
{
    KP_SHARED(partial, float[2][WARPS]);
    x += int64_t{width} * blockIdx.x;
    y += int64_t{width} * blockIdx.x;
    const int first = static_cast<int>(threadIdx.x) * N;
    group<T, N> values;

    float max = -INFINITY;
    for (int i = first; i < width; i += BLOCK * N) {
        values.load(x + i);
        max = values.max_with(max);
    }
    max = max_across(exchange_warps(max_across(max, 32), partial[0]), WARPS);
    float sum = 0;
    for (int i = first; i < width; i += BLOCK * N) {
        values.load(x + i);
        sum += values.exponentiate(max);
    }
    sum = sum_across(exchange_warps(sum_across(sum, 32), partial[1]), WARPS);
    const float factor = kp_fast_reciprocal(sum);
    for (int i = first; i < width; i += BLOCK * N) {
        values.load(x + i);
        values.exponentiate(max);
        values.store(y + i, factor);
    }
}

template <typename T, int N>
kp_status launch_groups(const kp_softmax_args *args, const kp_context *context)
{
    const auto *x = static_cast<const T *>(args->x);
    auto *y = static_cast<T *>(args->y);
    const auto width = static_cast<int>(args->width);
    const int groups = width / N;
    if (groups > 32 * MAX_GROUPS)
        return kp_launch(by_block<T, N>, args->n, BLOCK, 0, context, x, y, width);

    /* Single values come four to a lane at least, to keep enough bytes in flight. */
    constexpr int MIN_GROUPS = N == 1 ? 4 : 1;
    const int held = groups <= 32 * MIN_GROUPS ? MIN_GROUPS : groups <= 32 * 4 ? 4 : MAX_GROUPS;
    int log2_lanes = 0;
    while (held << log2_lanes < groups)
        log2_lanes++;
    return kp_with_int<MIN_GROUPS, 4, MAX_GROUPS>(held, [&](auto count) {
        return kp_launch(by_lanes<T, N, decltype(count)::value>,
                         kp_ceil_div(args->n << log2_lanes, BLOCK), BLOCK, 0, context, x, y,
                         args->n, width, log2_lanes);
    });
}

kp_status launch(const kp_softmax_args *args, const kp_context *context)
{
    if (args->width == 0)
        return KP_OK;
    return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        constexpr int N = 16 / sizeof(T);
        if (args->width % N == 0 && kp_is_aligned(args->x) && kp_is_aligned(args->y))
            return launch_groups<T, N>(args, context);
        return launch_groups<T, 1>(args, context);
    });
}

} // namespace

KP_VARIANT(softmax, .name = "rows", .summary = "lanes share a row in registers, less its maximum",
           .improves_on = "naive", .tile = BLOCK, .deterministic = true, .launch = launch);
