/* tokens_encode/naive: a thread converts one value, a bit at a time.
 * Idea:     fields are gathered by loops over their bits, and the two bytes of a token are stored
 *           separately.
 * Accepts:  up to 2^31 values, as its source indexes bytes in 32 bits.
 * Rounding: exact.
 * Weakness: a thread has 4 bytes in flight, too few to saturate memory bandwidth.
 */
#include "variants/tokens/naive/bits.h"

namespace
{

constexpr int ENCODE_BLOCK = 256;

__global__ void encode(const float *values, uint8_t *tokens, uint32_t n)
{
    const uint32_t i = blockIdx.x * ENCODE_BLOCK + threadIdx.x;
    if (i >= n)
        return;
    const unsigned bits = __bfloat16_as_ushort(kp_narrow<kp_bf16>(values[i]));
    tokens[2 * i] = static_cast<uint8_t>(move_bits(bits, 0, 7, 0) + move_bits(bits, 15, 1, 7));
    tokens[2 * i + 1] = static_cast<uint8_t>(move_bits(bits, 7, 8, 0));
}

kp_status launch_encode(const kp_tokens_encode_args *args, const kp_context *context)
{
    return kp_launch(encode, kp_ceil_div(args->n, ENCODE_BLOCK), ENCODE_BLOCK, 0, context,
                     args->values, args->tokens, static_cast<uint32_t>(args->n));
}

} // namespace

KP_VARIANT(tokens_encode, .name = "naive", .summary = "a thread a value, a bit at a time",
           .tile = ENCODE_BLOCK, .deterministic = true, .refuses = refuse_wide_index,
           .launch = launch_encode, .baseline = true);
