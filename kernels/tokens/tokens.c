/* The descriptions of tokens_encode and tokens_decode. */
#include "kernels/tokens/tokens.h"
#include "kernproof/operation.h"

enum { INPUT, OUTPUT };

#define PARAMS(Args, input)                                                                    \
    {                                                                                          \
        KP_SIZE(Args, n, 1 << 26, 0, KP_MAX_COUNT, "values"),                                  \
            KP_CHOICE(Args, fill, "ordinary bits special", "generated input", .feeds = input), \
            KP_END                                                                             \
    }

static const kp_param encode_params[] = PARAMS(kp_tokens_encode_args, "values");
static const kp_param decode_params[] = PARAMS(kp_tokens_decode_args, "tokens");

static const kp_tensor encode_tensors[] = {
    KP_INPUT(kp_tokens_encode_args, values, KP_F32, "[n]"),
    KP_OUTPUT(kp_tokens_encode_args, tokens, KP_U8, "[n,2]: sign and mantissa, then exponent"),
    KP_END,
};

static const kp_tensor decode_tensors[] = {
    KP_INPUT(kp_tokens_decode_args, tokens, KP_U8, "[n,2]: sign and mantissa, then exponent"),
    KP_OUTPUT(kp_tokens_decode_args, values, KP_F32, "[n]", .exact = true),
    KP_END,
};

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "n=10007"),
    KP_CASE("stream", KP_STANDARD, "n=2^26"),
    KP_CASE("sizes", KP_STANDARD, "n=2^14,2^18,2^22,2^24"),
    KP_CASE("sizes", KP_SWEEP, "n=2^10,2^12,2^16,2^20,2^28"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,2,3,7,8,9"),
    KP_CASE("tiles", KP_EDGE, "n=tiles"),
    KP_CASE("bits", KP_EDGE | KP_REGIME, "n=20011 fill=bits"),
    KP_CASE("special", KP_EDGE | KP_REGIME, "n=1031 fill=special"),
    KP_CASE("misaligned", KP_EDGE, "n=1,4099", .misaligned = true),
    KP_END,
};

static uint32_t generated_bits(kp_tokens_fill fill, int64_t index, uint64_t seed)
{
    static const uint32_t special[] = {
        0x00000000, 0x00000001, 0x00008000, 0x00008001, 0x00018000, 0x007FFFFF,
        0x3F807FFF, 0x3F808000, 0x3F808001, 0x3F818000, 0x3FFF8000, 0x7F7F7FFF,
        0x7F7F8000, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC00000, 0x7FFFFFFF,
    };
    const uint64_t bits = kp_random_bits(seed, index);
    const uint32_t low = (uint32_t)bits;
    if (fill == KP_TOKENS_BITS)
        return low;
    if (fill == KP_TOKENS_SPECIAL)
        return special[index % (int64_t)(sizeof special / sizeof *special)] | (low & 0x80000000U);
    const uint32_t exponent = 127 - 16 + (uint32_t)(bits >> 32 & 31U);
    return (low & 0x807FFFFFU) | exponent << 23;
}

static bool generate_value(const kp_tokens_encode_args *args, int tensor, int64_t index,
                           uint64_t seed, uint64_t *bits)
{
    (void)tensor;
    *bits = generated_bits(args->fill, index, seed);
    return true;
}

static double generate_token(const kp_tokens_decode_args *args, int tensor, int64_t index,
                             uint64_t seed)
{
    (void)tensor;
    const uint32_t bits = generated_bits(args->fill, index / 2, seed);
    return index % 2 ? bits >> 23 & 0xFFU : (bits >> 24 & 0x80U) | (bits >> 16 & 0x7FU);
}

static kp_shape encode_shape(const kp_tokens_encode_args *args, int tensor)
{
    return tensor == INPUT ? KP_SHAPE(args->n) : KP_SHAPE(args->n, 2);
}

static kp_shape decode_shape(const kp_tokens_decode_args *args, int tensor)
{
    return tensor == INPUT ? KP_SHAPE(args->n, 2) : KP_SHAPE(args->n);
}

KP_OPERATION(tokens_encode, .summary = "Round floats to bf16 and split each into two byte tokens",
             .header = "kernels/tokens/tokens.h", .params = encode_params,
             .tensors = encode_tensors, .cases = cases, .shape = encode_shape, .one_argument = true,
             .generate_bits = generate_value);

KP_OPERATION(tokens_decode, .summary = "Join pairs of byte tokens into the floats they stand for",
             .header = "kernels/tokens/tokens.h", .params = decode_params,
             .tensors = decode_tensors, .cases = cases, .shape = decode_shape,
             .generate = generate_token, .one_argument = true);
