/* How the gather kernels divide their output. A word is what one load or store moves, up to 16
 * bytes. A thread's words lie a block's width apart, so that a warp's stores are coalesced. */
#ifndef VARIANTS_UTILITY_GATHER_CURSOR_H
#define VARIANTS_UTILITY_GATHER_CURSOR_H

#include "variants/utility/common/division.h"

namespace
{

constexpr int BLOCK = 256;

/* The words that a thread copies: 32 bytes in flight, or 8 loads. */
template <typename Word>
constexpr int WORDS_PER_THREAD = sizeof(Word) < 4 ? 8 : 32 / sizeof(Word);

/* An output of `count` words, in rows of `width` > 0. */
struct output_shape {
    int64_t count;
    divisor width;
    uint32_t rows_ahead, columns_ahead; /* BLOCK words further on */

    output_shape(int64_t rows, int64_t row_words)
        : count(rows * row_words), width(row_words), rows_ahead(BLOCK / row_words),
          columns_ahead(BLOCK % row_words)
    {
    }

    int64_t blocks(int words_per_thread) const
    {
        return kp_ceil_div(count, words_per_thread * BLOCK);
    }
};

/* The row and column of a thread's words in turn. It divides once, and then only adds. */
template <int Words>
struct cursor {
    int64_t first;
    int remaining;
    uint64_t row;
    uint32_t column;

    __device__ __forceinline__ explicit cursor(const output_shape &shape)
        : first(int64_t{Words * BLOCK} * blockIdx.x + threadIdx.x),
          remaining(static_cast<int>(min(shape.count - first, int64_t{Words * BLOCK})))
    {
        auto rest = static_cast<uint64_t>(first);
        row = shape.width.divide(rest);
        column = static_cast<uint32_t>(rest);
    }

    __device__ __forceinline__ void advance(const output_shape &shape)
    {
        const auto width = static_cast<uint32_t>(shape.width.value);
        column += shape.columns_ahead;
        row += shape.rows_ahead + (column >= width);
        column -= column >= width ? width : 0;
    }

    /* Whether the thread's word number `word` lies inside the output, and where. */
    __device__ __forceinline__ bool has(int word) const
    {
        return word * BLOCK < remaining;
    }

    __device__ __forceinline__ int64_t index(int word) const
    {
        return first + word * BLOCK;
    }
};

} // namespace

#endif
