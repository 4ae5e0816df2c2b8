/* shuffle/gather: a thread loads several words of the output, then stores them.
 * Idea:     a word is the widest access, up to 16 bytes, that divides every row. All of a thread's
 *           loads are in flight together, and a warp's stores are coalesced.
 * Accepts:  any shape and alignment.
 * Rounding: exact.
 * Weakness: DRAM is read 64 bytes at a time, so a short row costs more than it holds.
 */
#include "kernels/utility/utility.h"
#include "kernproof/storage.h"
#include "variants/utility/gather/cursor.h"

namespace
{

template <typename Word, int Words = WORDS_PER_THREAD<Word>>
__global__ void __launch_bounds__(BLOCK)
    shuffle(const Word *x, uint32_t width, uint64_t offset, divisor n, Word *__restrict__ y,
            output_shape shape)
{
    cursor<Words> at(shape);
    Word loaded[Words] = {};
#pragma unroll
    for (int i = 0; i < Words; i++) {
        if (at.has(i)) {
            uint64_t from = at.row * KP_SHUFFLE_STEP + offset;
            n.divide(from);
            loaded[i] = x[from * width + at.column];
        }
        at.advance(shape);
    }
#pragma unroll
    for (int i = 0; i < Words; i++)
        if (at.has(i))
            y[at.index(i)] = loaded[i];
}

kp_status launch_shuffle(const kp_shuffle_args *args, const kp_context *context)
{
    if (args->n == 0 || args->width == 0)
        return KP_OK;
    const int64_t row_bytes = args->width * static_cast<int64_t>(kp_dtype_size(args->dtype));
    const uint64_t offset = static_cast<uint64_t>(args->seed) * KP_SHUFFLE_STEP + KP_SHUFFLE_OFFSET;
    return kp_with_int<2, 4, 8, 16>(common_bytes(args->x, args->y, row_bytes), [&](auto bytes) {
        using Word = kp_word<decltype(bytes)::value>;
        const auto width = static_cast<uint32_t>(row_bytes / decltype(bytes)::value);
        const output_shape shape(args->n, width);
        return kp_launch(shuffle<Word>, shape.blocks(WORDS_PER_THREAD<Word>), BLOCK, 0, context,
                         static_cast<const Word *>(args->x), width, offset, divisor(args->n),
                         static_cast<Word *>(args->y), shape);
    });
}

} // namespace

KP_VARIANT(shuffle, .name = "gather", .summary = "the widest accesses, several in flight",
           .improves_on = "naive", .tile = 8 * BLOCK, .deterministic = true,
           .launch = launch_shuffle);
