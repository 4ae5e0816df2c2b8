/* tokens/naive: a thread converts one value, a bit at a time.
 * Idea:     the baseline. Fields are gathered by loops over their bits, and the two bytes of a
 *           token are loaded or stored separately.
 * Accepts:  up to 2^31 values, as its source indexes bytes in 32 bits.
 * Rounding: exact.
 * Weakness: a thread has 4 bytes in flight, too few to fill the memory bus.
 */
#include "kernels/tokens/tokens.h"
#include "kernproof/device.h"

namespace
{

constexpr int BLOCK = 256;

/* Moves `count` bits of `from`, from position `first` on, to position `to`. */
__device__ unsigned move_bits(unsigned from, int first, int count, int to)
{
    unsigned field = 0;
    for (int bit = 0; bit < count; bit++)
        field += (from >> (first + bit) & 1U) << (to + bit);
    return field;
}

__global__ void encode(const float *values, uint8_t *tokens, uint32_t n)
{
    const uint32_t i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= n)
        return;
    const unsigned bits = __bfloat16_as_ushort(kp_narrow<kp_bf16>(values[i]));
    tokens[2 * i] = static_cast<uint8_t>(move_bits(bits, 0, 7, 0) + move_bits(bits, 15, 1, 7));
    tokens[2 * i + 1] = static_cast<uint8_t>(move_bits(bits, 7, 8, 0));
}

__global__ void decode(const uint8_t *tokens, float *values, uint32_t n)
{
    const uint32_t i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= n)
        return;
    const unsigned low = tokens[2 * i];
    const unsigned high = tokens[2 * i + 1];
    const unsigned bits =
        move_bits(low, 0, 7, 0) + move_bits(high, 0, 8, 7) + move_bits(low, 7, 1, 15);
    values[i] = __uint_as_float(bits << 16);
}

template <typename Args>
const char *refuses(const Args *args, const kp_context *)
{
    return args->n > INT64_C(1) << 31 ? "its 32-bit index ends at 2^31 values" : nullptr;
}

kp_status launch_encode(const kp_tokens_encode_args *args, const kp_context *context)
{
    return kp_launch(encode, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, args->values,
                     args->tokens, static_cast<uint32_t>(args->n));
}

kp_status launch_decode(const kp_tokens_decode_args *args, const kp_context *context)
{
    return kp_launch(decode, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, args->tokens,
                     args->values, static_cast<uint32_t>(args->n));
}

} // namespace

KP_VARIANT(tokens_encode, .name = "naive", .summary = "a thread a value, a bit at a time",
           .tile = BLOCK, .deterministic = true, .refuses = refuses, .launch = launch_encode);
KP_VARIANT(tokens_decode, .name = "naive", .summary = "a thread a value, a bit at a time",
           .tile = BLOCK, .deterministic = true, .refuses = refuses, .launch = launch_decode);
