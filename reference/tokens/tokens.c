/* Tokens by arithmetic on the value, where the variants move bits. */
#include "kernels/tokens/tokens.h"
#include "kernproof/reference.h"

enum { BIAS = 127, MANTISSA_BITS = 7, HIDDEN_BIT = 1 << MANTISSA_BITS, TOP_EXPONENT = 255 };

typedef struct {
    int sign, exponent, mantissa;
} fields;

static fields round_to_bf16(double value)
{
    if (isnan(value))
        return (fields){0, TOP_EXPONENT, HIDDEN_BIT - 1};
    const int sign = signbit(value) != 0;
    if (isinf(value))
        return (fields){sign, TOP_EXPONENT, 0};

    /* Subnormals share the spacing of the least normal exponent. */
    const int power = fabs(value) < 0x1p-126 ? 1 - BIAS : ilogb(value);
    const int steps = (int)rint(ldexp(fabs(value), MANTISSA_BITS - power));
    if (steps < HIDDEN_BIT)
        return (fields){sign, 0, steps};
    if (steps == 2 * HIDDEN_BIT) /* rounded up to the next power of two, or to infinity */
        return (fields){sign, power + BIAS + 1, 0};
    return (fields){sign, power + BIAS, steps - HIDDEN_BIT};
}

static kp_truth encode(const kp_tokens_encode_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const fields f = round_to_bf16((double)args->values[index / 2]);
    return kp_integer((uint64_t)(index % 2 ? f.exponent : f.sign * HIDDEN_BIT + f.mantissa));
}

static kp_truth decode(const kp_tokens_decode_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const double sign = args->tokens[2 * index] >= HIDDEN_BIT ? -1 : 1;
    const int mantissa = args->tokens[2 * index] % HIDDEN_BIT;
    const int exponent = args->tokens[2 * index + 1];
    if (exponent == TOP_EXPONENT)
        return kp_exact(mantissa ? (double)NAN : sign * HUGE_VAL);
    if (exponent == 0)
        return kp_exact(sign * ldexp(mantissa, 1 - BIAS - MANTISSA_BITS));
    return kp_exact(sign * ldexp(HIDDEN_BIT + mantissa, exponent - BIAS - MANTISSA_BITS));
}

/* Both outputs are exact, so K plays no part. */
KP_REFERENCE(tokens_encode, .element = encode);
KP_REFERENCE(tokens_decode, .element = decode);
