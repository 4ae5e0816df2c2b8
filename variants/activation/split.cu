/* softmax/split: many blocks share a row, so that a few long rows fill the GPU.
 * Idea:     one kernel finds the maximum and sum of each segment of 4096 values. In a second, each
 *           block merges those of its row, and loads its segment again, from L2, to store the
 *           results. It starts while the first still runs (programmatic dependent launch).
 * Accepts:  up to 1024 rows of over 4096 values, at any alignment. The workspace is 8 bytes for
 *           each segment.
 * Rounding: no exponent is positive, so nothing overflows. The order of the sum is fixed, given the
 *           row's alignment.
 * Weakness: the part of x that does not stay in L2 is read from DRAM twice.
 */
#include "kernels/activation/activation.h"
#include "kernproof/device/chain.h"
#include "variants/activation/common/online.h"
#include "variants/activation/common/span.h"

namespace
{

constexpr int BLOCK = 128;
constexpr int SEGMENT = 4096;
constexpr int MAX_ROWS = 1024;

/* The packs of segment blockIdx.x that this thread takes. The row's singles go with segment 0. */
template <typename T>
struct segment {
    static constexpr int PACKS = SEGMENT / BLOCK / PACK<T>;

    span<T> row;
    pack<T> packs[PACKS] = {};
    kp_pack<T, 1> single;

    __device__ __forceinline__ segment(const T *x, T *y, int width, int64_t number)
        : row(x + width * number, y + width * number, width)
    {
        row.has_single = row.has_single && blockIdx.x == 0;
    }

    __device__ __forceinline__ static int index(int i)
    {
        return static_cast<int>((blockIdx.x * PACKS + i) * BLOCK + threadIdx.x);
    }

    template <kp_access Access>
    __device__ __forceinline__ void load()
    {
        single = row.load_single();
#pragma unroll
        for (int i = 0; i < PACKS; i++)
            if (row.has(index(i)))
                packs[i] = row.template load<Access>(index(i));
    }
};

template <typename T>
__global__ void __launch_bounds__(BLOCK)
    reduce_segments(const T *x, T *y, row_statistics *of_segment, int width)
{
    kp_chain_release();
    segment<T> own(x, y, width, blockIdx.y);
    own.template load<KP_CACHED>();
    row_statistics statistics = no_values();
#pragma unroll
    for (int i = 0; i < own.PACKS; i++)
        if (own.row.has(own.index(i)))
            accumulate(statistics, own.packs[i]);
    if (own.row.has_single)
        accumulate(statistics, own.single);
    statistics = merge_block<T>(statistics);
    if (threadIdx.x == 0)
        of_segment[blockIdx.y * gridDim.x + blockIdx.x] = statistics;
}

template <typename T>
__global__ void __launch_bounds__(BLOCK)
    normalise_segments(const T *x, T *y, const row_statistics *of_segment, int width)
{
    kp_chain_release();
    /* The last rows are the likeliest to be in L2 still. */
    const unsigned number = gridDim.y - 1 - blockIdx.y;
    segment<T> own(x, y, width, number);
    own.template load<KP_STREAMED>();

    kp_chain_wait();
    row_statistics statistics = no_values();
    for (unsigned s = threadIdx.x % 32; s < gridDim.x; s += 32)
        statistics = merge<T>(statistics, of_segment[number * gridDim.x + s]);
    statistics = merge_lanes<T>(statistics, 32);
#pragma unroll
    for (int i = 0; i < own.PACKS; i++)
        if (own.row.has(own.index(i)))
            own.row.store(own.index(i), normalised(own.packs[i], statistics));
    own.row.store_single(normalised(own.single, statistics));
}

const char *refuses(const kp_softmax_args *args, const kp_context *)
{
    if (args->n > MAX_ROWS || args->width <= SEGMENT)
        return "it is for up to 1024 rows of over 4096 values";
    return nullptr;
}

size_t workspace(const kp_softmax_args *args, const kp_context *)
{
    return args->n * kp_ceil_div(args->width, SEGMENT) * sizeof(row_statistics);
}

kp_status launch(const kp_softmax_args *args, const kp_context *context)
{
    if (args->n == 0)
        return KP_OK;
    const auto width = static_cast<int>(args->width);
    const kp_extent grid(kp_ceil_div(width, SEGMENT), args->n);
    auto *of_segment = static_cast<row_statistics *>(context->workspace);
    return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        const auto *x = static_cast<const T *>(args->x);
        auto *y = static_cast<T *>(args->y);
        KP_TRY(kp_launch(reduce_segments<T>, grid, BLOCK, 0, context, x, y, of_segment, width));
        return kp_launch_chained(normalise_segments<T>, grid, BLOCK, 0, context, x, y, of_segment,
                                 width);
    });
}

} // namespace

KP_VARIANT(softmax, .name = "split", .summary = "blocks share a row, in two kernels",
           .improves_on = "resident", .deterministic = true, .refuses = refuses,
           .workspace = workspace, .launch = launch);
