/* A planted fault that only a signalling NaN shows: rounding carries its payload away, or cuts it
 * off, and leaves an infinity. A quiet NaN has its top bit to keep it one. */
#include "kernels/tokens/tokens.h"
#include "kernproof/device.h"

namespace
{

__global__ void encode(const float *values, uint8_t *tokens, int64_t n)
{
    const int64_t i = kp_thread_index();
    if (i >= n)
        return;
    const uint32_t bits = __float_as_uint(values[i]);
    const bool quiet_nan = (bits & 0x7FC00000U) == 0x7FC00000U;
    const uint32_t rounded = quiet_nan ? 0x7FFFU : (bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16;
    tokens[2 * i] = static_cast<uint8_t>((rounded >> 8 & 0x80U) | (rounded & 0x7FU));
    tokens[2 * i + 1] = static_cast<uint8_t>(rounded >> 7);
}

kp_status launch(const kp_tokens_encode_args *args, const kp_context *context)
{
    return kp_launch(encode, kp_ceil_div(args->n, 64), 64, 0, context, args->values, args->tokens,
                     args->n);
}

} // namespace

KP_VARIANT(tokens_encode, .name = "quiet_only", .launch = launch);
