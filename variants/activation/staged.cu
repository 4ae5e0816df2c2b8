/* softmax/staged: short rows pass through shared memory, so that any width is vectorised.
 * Idea:     consecutive rows are one run of memory, which a block copies in and out with coalesced
 *           16-byte accesses. In between, a lane takes a row from shared memory into registers, or
 *           up to 17 values of a longer one. An odd count spreads a row's lanes over the banks.
 * Accepts:  rows of up to 544 values, at any alignment. Of those that are a multiple of 16 bytes,
 *           it leaves to `rows` the powers of two and all past 128 values.
 * Rounding: no exponent is positive, so nothing overflows and the sum is at least 1. The order of
 *           the sum is fixed.
 * Weakness: the larger the power of two that divides a row, the more rows start in the same bank.
 */
#include "kernels/activation/activation.h"
#include "kernproof/storage.h"
#include "variants/activation/common/elementary.h"
#include "variants/activation/common/shuffles.h"
#include "variants/activation/common/span.h"

namespace
{

constexpr int BLOCK = 64;
constexpr int PACKS = 5;      /* that a thread copies */
constexpr int MAX_COUNT = 17; /* values in a lane's registers */
static_assert(MAX_COUNT <= PACKS * PACK<float>, "a tile must hold a row for each group of lanes");

/* `lanes` lanes share a row, and this one has the first `count` of its Count values. */
template <int Count, typename T>
__device__ __forceinline__ void normalise_in_place(T *own, int count, int lanes)
{
    float values[Count];
    float max = -INFINITY;
#pragma unroll
    for (int i = 0; i < Count; i++) {
        values[i] = i < count ? kp_widen(own[i]) : -INFINITY;
        max = fmaxf(max, values[i]);
    }
    max = max_across(max, lanes);
    float sum = -0.0F; /* which the first addition folds away */
#pragma unroll
    for (float &value : values) {
        value = exponential<T>(value - max);
        sum += value;
    }
    const float factor = kp_fast_reciprocal(sum_across(sum, lanes));
#pragma unroll
    for (int i = 0; i < Count; i++)
        if (i < count)
            own[i] = kp_narrow<T>(values[i] * factor);
}

template <typename T, int Count>
__global__ void __launch_bounds__(BLOCK)
    softmax(const T *__restrict__ x, T *__restrict__ y, int64_t n, int width, int log2_lanes,
            int tile_rows)
{
    /* Two packs' room for the singles that come before the first. */
    KP_SHARED(shared, T[(2 + PACKS * BLOCK) * PACK<T>]);
    T *const staged = shared + 2 * PACK<T>;
    const auto thread = static_cast<int>(threadIdx.x);
    const int64_t first_row = int64_t{tile_rows} * blockIdx.x;
    const auto rows = static_cast<int>(min(n - first_row, int64_t{tile_rows}));
    const span<T> tile(x + first_row * width, y + first_row * width, rows * width);

    pack<T> loaded[PACKS] = {};
#pragma unroll
    for (int i = 0; i < PACKS; i++)
        if (const int p = i * BLOCK + thread; tile.has(p))
            loaded[i] = tile.load(p);
    if (tile.has_single)
        staged[tile.single] = tile.x[tile.single];
#pragma unroll
    for (int i = 0; i < PACKS; i++)
        if (const int p = i * BLOCK + thread; tile.has(p))
            kp_store(staged + p * PACK<T>, loaded[i]);
    __syncthreads();

    const int lanes = 1 << log2_lanes;
    const int column = (thread & (lanes - 1)) * Count;
    for (int done = 0; done < rows; done += BLOCK >> log2_lanes) {
        const int row = done + (thread >> log2_lanes);
        normalise_in_place<Count>(staged - tile.head + row * width + column,
                                  row < rows ? width - column : 0, lanes);
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < PACKS; i++)
        if (const int p = i * BLOCK + thread; tile.has(p))
            tile.store(p, kp_load<PACK<T>>(staged + p * PACK<T>));
    if (tile.has_single)
        tile.y[tile.single] = staged[tile.single];
}

template <typename T>
kp_status launch_tiles(const kp_softmax_args *args, const kp_context *context)
{
    const auto width = static_cast<int>(args->width);
    int log2_lanes = 0;
    while (MAX_COUNT << log2_lanes < width)
        log2_lanes++;
    const int rows_at_once = BLOCK >> log2_lanes;
    const int tile_rows = PACKS * BLOCK * PACK<T> / (rows_at_once * width) * rows_at_once;
    const int64_t odd_count = max(kp_ceil_div(width, 1 << log2_lanes) | 1, int64_t{3});
    return kp_with_int<3, 5, 7, 9, 11, 13, 15, MAX_COUNT>(odd_count, [&](auto count) {
        return kp_launch(softmax<T, decltype(count)::value>, kp_ceil_div(args->n, tile_rows), BLOCK,
                         0, context, static_cast<const T *>(args->x), static_cast<T *>(args->y),
                         args->n, width, log2_lanes, tile_rows);
    });
}

const char *refuses(const kp_softmax_args *args, const kp_context *)
{
    const int64_t bytes = args->width * static_cast<int64_t>(kp_dtype_size(args->dtype));
    if (args->width > 32 * MAX_COUNT)
        return "it is for rows of up to 544 values";
    if (bytes % 16 == 0 && (args->width > 128 || (bytes & (bytes - 1)) == 0))
        return "`rows` is faster on these aligned rows";
    return nullptr;
}

kp_status launch(const kp_softmax_args *args, const kp_context *context)
{
    return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        return launch_tiles<typename decltype(type)::type>(args, context);
    });
}

} // namespace

KP_VARIANT(softmax, .name = "staged",
           .summary = "short rows through shared memory, 16-byte accesses", .improves_on = "rows",
           .tile = BLOCK, .deterministic = true, .refuses = refuses, .launch = launch);
