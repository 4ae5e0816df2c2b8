/* utility/gather: a thread fetches several pieces of the output, then stores them.
 * Idea:     a piece is the widest access, up to 16 bytes, that divides every row. A warp's pieces
 *           are contiguous in the output. A thread divides once, and steps to its other pieces.
 * Accepts:  any shape and alignment.
 * Rounding: exact.
 * Weakness: DRAM is read 64 bytes at a time, so a short row costs more than it holds.
 */
#include "kernproof/device/map.h"
#include "kernproof/storage.h"
#include "variants/utility/common/pieces.h"
#include "variants/utility/common/values.h"

namespace
{

constexpr int BLOCK = 256;

struct walk {
    int64_t count;
    divisor width;
    uint32_t rows_ahead, columns_ahead; /* BLOCK pieces further on */
};

/* `source.fetch(row, column)` only loads, so that all of a thread's loads are in flight together;
 * `source.finish` makes a piece of the result. */
template <int Pieces, typename Source, typename Piece>
__global__ void __launch_bounds__(BLOCK) gather(Source source, Piece *__restrict__ out, walk path)
{
    const int64_t first = int64_t{Pieces * BLOCK} * blockIdx.x + threadIdx.x;
    const auto ahead = static_cast<int>(min(path.count - first, int64_t{Pieces * BLOCK}));
    const auto width = static_cast<uint32_t>(path.width.value);
    auto rest = static_cast<uint64_t>(first);
    uint64_t row = path.width.divide(rest);
    auto column = static_cast<uint32_t>(rest);

    decltype(source.fetch(row, column)) fetched[Pieces] = {};
    uint32_t columns[Pieces];
#pragma unroll
    for (int p = 0; p < Pieces; p++) {
        if (p * BLOCK < ahead)
            fetched[p] = source.fetch(row, column);
        columns[p] = column;
        column += path.columns_ahead;
        row += path.rows_ahead + (column >= width);
        column -= column >= width ? width : 0;
    }
#pragma unroll
    for (int p = 0; p < Pieces; p++)
        if (p * BLOCK < ahead)
            out[first + p * BLOCK] = source.finish(fetched[p], columns[p]);
}

/* `width` counts the pieces in a row of the output. */
template <typename Source>
kp_status launch_gather(Source source, void *out, int64_t rows, int64_t width,
                        const kp_context *context)
{
    using piece = typename Source::piece;
    constexpr int PIECES = Source::PIECES;
    if (width == 0)
        return KP_OK;
    const walk path = {rows * width, divisor(width), uint32_t(BLOCK / width),
                       uint32_t(BLOCK % width)};
    return kp_launch(gather<PIECES, Source, piece>, kp_ceil_div(path.count, PIECES * BLOCK), BLOCK,
                     0, context, source, static_cast<piece *>(out), path);
}

template <int Bytes>
struct copied {
    using piece = kp_word<Bytes>;
    static constexpr int PIECES = std::min(32 / Bytes, 8);

    __device__ piece finish(piece fetched, uint32_t) const
    {
        return fetched;
    }
};

template <int Bytes>
struct shuffled : copied<Bytes> {
    const kp_word<Bytes> *x;
    uint32_t width;
    uint64_t offset;
    divisor n;

    __device__ kp_word<Bytes> fetch(uint64_t row, uint32_t column) const
    {
        uint64_t from = row * KP_SHUFFLE_STEP + offset;
        n.divide(from);
        return x[from * width + column];
    }
};

kp_status shuffle(const kp_shuffle_args *args, const kp_context *context)
{
    if (args->n == 0)
        return KP_OK;
    const int64_t row_bytes = args->width * static_cast<int64_t>(kp_dtype_size(args->dtype));
    const uint64_t offset = static_cast<uint64_t>(args->seed) * KP_SHUFFLE_STEP + KP_SHUFFLE_OFFSET;
    return kp_with_int<2, 4, 8, 16>(common_bytes(args->x, args->y, row_bytes), [&](auto bytes) {
        constexpr int BYTES = decltype(bytes)::value;
        const shuffled<BYTES> source = {{},
                                        static_cast<const kp_word<BYTES> *>(args->x),
                                        uint32_t(row_bytes / BYTES),
                                        offset,
                                        divisor(args->n)};
        return launch_gather(source, args->y, args->n, row_bytes / BYTES, context);
    });
}

template <int Bytes>
struct trimmed : copied<Bytes> {
    const kp_word<Bytes> *x;
    uint32_t width;

    __device__ kp_word<Bytes> fetch(uint64_t row, uint32_t column) const
    {
        /* Little is read twice, so these loads pass L1 by. */
        return __ldcg(x + row * width + column);
    }
};

template <typename T, int N>
struct widened : trimmed<N * sizeof(T)> {
    using piece = kp_pack<float, N>;

    __device__ piece finish(kp_word<N * sizeof(T)> fetched, uint32_t) const
    {
        return kp_each_value<float, unchanged>{}(kp_bit_cast<kp_pack<T, N>>(fetched));
    }
};

template <typename Source>
kp_status launch_trim(const kp_trim_args *args, void *out, const kp_context *context)
{
    Source source;
    constexpr int64_t BYTES = sizeof *source.x;
    const auto size = static_cast<int64_t>(kp_dtype_size(args->dtype));
    source.x = static_cast<decltype(source.x)>(args->x);
    source.width = static_cast<uint32_t>(args->width * size / BYTES);
    return launch_gather(source, out, args->n, args->dims * size / BYTES, context);
}

kp_status trim(const kp_trim_args *args, const kp_context *context)
{
    const auto size = static_cast<int64_t>(kp_dtype_size(args->dtype));
    void *out = args->cast ? args->y_f32 : args->y;
    const int bytes = common_bytes(args->x, out, args->width * size, args->dims * size);
    if (!args->cast || args->dtype == KP_F32)
        return kp_with_int<2, 4, 8, 16>(bytes, [&](auto piece) {
            return launch_trim<trimmed<decltype(piece)::value>>(args, out, context);
        });
    return kp_with_type<kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        return bytes >= 8 && kp_is_aligned(out) ? launch_trim<widened<T, 4>>(args, out, context)
                                                : launch_trim<widened<T, 1>>(args, out, context);
    });
}

template <typename T, int N>
struct coloured {
    using piece = kp_pack<float, N>;
    static constexpr int PIECES = N == 1 ? 8 : 4;

    const T *feature;
    uint32_t stride;
    bool plain;

    __device__ T fetch(uint64_t row, uint32_t) const
    {
        return feature[row * stride];
    }

    __device__ piece finish(T fetched, uint32_t column) const
    {
        piece colour;
#pragma unroll
        for (uint32_t i = 0; i < N; i++)
            colour.at[i] = N == 1 && plain ? kp_widen(fetched)
                                           : colour_channel(kp_widen(fetched), N * column + i);
        return colour;
    }
};

kp_status extract(const kp_extract_dimension_args *args, const kp_context *context)
{
    const bool aos = args->layout == KP_ENCODED_AOS;
    const auto stride = static_cast<uint32_t>(aos ? args->fan_in : 1);
    return with_storage(args->dtype, [&](auto zero) {
        using T = decltype(zero);
        const T *feature = static_cast<const T *>(args->encoded) + args->dim * (aos ? 1 : args->n);
        if (args->fan_out % 4 == 0 && kp_is_aligned(args->y))
            return launch_gather(coloured<T, 4>{feature, stride, false}, args->y, args->n,
                                 args->fan_out / 4, context);
        return launch_gather(coloured<T, 1>{feature, stride, args->fan_out == 1}, args->y, args->n,
                             args->fan_out, context);
    });
}

} // namespace

#define GATHER(op, launcher)                                                            \
    KP_VARIANT(op, .name = "gather", .summary = "the widest pieces, several in flight", \
               .improves_on = "naive", .tile = 8 * BLOCK, .deterministic = true,        \
               .launch = launcher)

GATHER(shuffle, shuffle);
GATHER(trim, trim);
GATHER(extract_dimension, extract);
