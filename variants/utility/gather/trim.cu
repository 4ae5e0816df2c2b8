/* trim/gather: a thread loads several words of the output, then stores them.
 * Idea:     a word is the widest access, up to 16 bytes, that divides every row. All of a thread's
 *           loads are in flight together, and a warp's stores are coalesced.
 * Accepts:  any shape and alignment.
 * Rounding: exact.
 * Weakness: DRAM is read 64 bytes at a time, so a short row costs more than it holds.
 */
#include "kernproof/device/map.h"
#include "kernproof/storage.h"
#include "variants/utility/common/values.h"
#include "variants/utility/gather/cursor.h"

namespace
{

/* Words are copied as they are if T is void. Else they hold values of T, which become floats. */
template <typename T, typename Word>
__device__ __forceinline__ auto converted(Word word)
{
    if constexpr (std::is_void_v<T>)
        return word;
    else
        return kp_each_value<float, unchanged>{}(
            kp_bit_cast<kp_pack<T, sizeof(Word) / sizeof(T)>>(word));
}

template <typename T, typename Word, int Words = WORDS_PER_THREAD<Word>>
__global__ void __launch_bounds__(BLOCK)
    trim(const Word *x, uint32_t width, void *__restrict__ y, output_shape shape)
{
    cursor<Words> at(shape);
    Word loaded[Words] = {};
#pragma unroll
    for (int i = 0; i < Words; i++) {
        /* Little is read twice, so these loads bypass L1. */
        if (at.has(i))
            loaded[i] = __ldcg(x + at.row * width + at.column);
        at.advance(shape);
    }
    using Out = decltype(converted<T>(loaded[0]));
#pragma unroll
    for (int i = 0; i < Words; i++)
        if (at.has(i))
            static_cast<Out *>(y)[at.index(i)] = converted<T>(loaded[i]);
}

template <typename T, int Bytes>
kp_status trim_words(const kp_trim_args *args, void *y, const kp_context *context)
{
    using Word = kp_word<Bytes>;
    const auto size = static_cast<int64_t>(kp_dtype_size(args->dtype));
    const output_shape shape(args->n, args->dims * size / Bytes);
    return kp_launch(trim<T, Word>, shape.blocks(WORDS_PER_THREAD<Word>), BLOCK, 0, context,
                     static_cast<const Word *>(args->x),
                     static_cast<uint32_t>(args->width * size / Bytes), y, shape);
}

kp_status launch_trim(const kp_trim_args *args, const kp_context *context)
{
    if (args->dims == 0)
        return KP_OK;
    const auto size = static_cast<int64_t>(kp_dtype_size(args->dtype));
    void *y = args->cast ? args->y_f32 : args->y;
    const int widest = common_bytes(args->x, y, args->width * size, args->dims * size);
    if (!args->cast || args->dtype == KP_F32)
        return kp_with_int<2, 4, 8, 16>(widest, [&](auto bytes) {
            return trim_words<void, decltype(bytes)::value>(args, y, context);
        });
    return kp_with_type<kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        return widest >= 8 && kp_is_aligned(y) ? trim_words<T, 8>(args, y, context)
                                               : trim_words<T, 2>(args, y, context);
    });
}

} // namespace

KP_VARIANT(trim, .name = "gather", .summary = "the widest accesses, several in flight",
           .improves_on = "naive", .tile = 8 * BLOCK, .deterministic = true, .launch = launch_trim);
