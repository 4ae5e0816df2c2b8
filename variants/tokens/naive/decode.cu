/* tokens_decode/naive: a thread converts one value, a bit at a time.
 * Idea:     fields are gathered by loops over their bits, and the two bytes of a token are loaded
 *           separately.
 * Accepts:  up to 2^31 values, as its source indexes bytes in 32 bits.
 * Rounding: exact.
 * Weakness: a thread has 2 bytes in flight, too few to saturate memory bandwidth.
 */
#include "variants/tokens/naive/bits.h"

namespace
{

constexpr int DECODE_BLOCK = 256;

__global__ void decode(const uint8_t *tokens, float *values, uint32_t n)
{
    const uint32_t i = blockIdx.x * DECODE_BLOCK + threadIdx.x;
    if (i >= n)
        return;
    const unsigned low = tokens[2 * i];
    const unsigned high = tokens[2 * i + 1];
    const unsigned bits =
        move_bits(low, 0, 7, 0) + move_bits(high, 0, 8, 7) + move_bits(low, 7, 1, 15);
    values[i] = __uint_as_float(bits << 16);
}

kp_status launch_decode(const kp_tokens_decode_args *args, const kp_context *context)
{
    return kp_launch(decode, kp_ceil_div(args->n, DECODE_BLOCK), DECODE_BLOCK, 0, context,
                     args->tokens, args->values, static_cast<uint32_t>(args->n));
}

} // namespace

KP_VARIANT(tokens_decode, .name = "naive", .summary = "a thread a value, a bit at a time",
           .tile = DECODE_BLOCK, .deterministic = true, .refuses = refuse_wide_index,
           .launch = launch_decode, .baseline = true);
