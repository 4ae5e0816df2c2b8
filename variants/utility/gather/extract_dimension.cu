/* extract_dimension/gather: a thread loads the features of several points, then stores their
 * colours. Idea:     all of a thread's loads are in flight together, and a warp's stores are
 * coalesced. They are 16 bytes wide where the rows of y allow. Accepts:  any shape and alignment.
 * Rounding: exact.
 * Weakness: DRAM is read 64 bytes at a time, so under layout=aos most of each read is wasted.
 */
#include "variants/utility/common/values.h"
#include "variants/utility/gather/cursor.h"

namespace
{

/* A word of y is N channels. Under `plain` it is the feature itself. */
template <typename T, int N, int Words>
__global__ void __launch_bounds__(BLOCK)
    extract(const T *feature, uint32_t stride, bool plain, kp_pack<float, N> *__restrict__ y,
            output_shape shape)
{
    cursor<Words> at(shape);
    T loaded[Words] = {};
    uint32_t columns[Words];
#pragma unroll
    for (int i = 0; i < Words; i++) {
        if (at.has(i))
            loaded[i] = feature[at.row * stride];
        columns[i] = at.column;
        at.advance(shape);
    }
#pragma unroll
    for (int i = 0; i < Words; i++)
        if (at.has(i)) {
            const float value = kp_widen(loaded[i]);
            kp_pack<float, N> colour;
#pragma unroll
            for (uint32_t c = 0; c < N; c++)
                colour.at[c] = N == 1 && plain ? value : colour_channel(value, N * columns[i] + c);
            y[at.index(i)] = colour;
        }
}

template <typename T, int N>
kp_status extract_words(const kp_extract_dimension_args *args, const kp_context *context)
{
    constexpr int WORDS = N == 1 ? 8 : 4;
    const bool aos = args->layout == KP_ENCODED_AOS;
    const T *feature = static_cast<const T *>(args->encoded) + args->dim * (aos ? 1 : args->n);
    const output_shape shape(args->n, args->fan_out / N);
    return kp_launch(extract<T, N, WORDS>, shape.blocks(WORDS), BLOCK, 0, context, feature,
                     static_cast<uint32_t>(aos ? args->fan_in : 1), args->fan_out == 1,
                     reinterpret_cast<kp_pack<float, N> *>(args->y), shape);
}

kp_status launch_extract_dimension(const kp_extract_dimension_args *args, const kp_context *context)
{
    if (args->fan_out == 0)
        return KP_OK;
    return with_storage(args->dtype, [&](auto element) {
        using T = decltype(element);
        return args->fan_out % 4 == 0 && kp_is_aligned(args->y)
                   ? extract_words<T, 4>(args, context)
                   : extract_words<T, 1>(args, context);
    });
}

} // namespace

KP_VARIANT(extract_dimension, .name = "gather", .summary = "the widest accesses, several in flight",
           .improves_on = "naive", .tile = 8 * BLOCK, .deterministic = true,
           .launch = launch_extract_dimension);
