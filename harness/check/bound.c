#include "harness/check/bound.h"

#include "harness/support/buffer.h"

#include <float.h>

static double power_of_two(int exponent)
{
    const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof bits);
    return power;
}

static int exponent_bias(const kp_dtype_traits *type)
{
    return (1 << (type->exponent_bits - 1)) - 1;
}

static double greatest_finite(const kp_dtype_traits *type)
{
    if (!type->exponent_bits)
        return power_of_two(8 * (int)type->size - type->is_signed) - 1;
    const int nan_only = type->specials == KP_NAN_ONLY;
    return (2 - power_of_two(nan_only - type->mantissa_bits)) *
           power_of_two(exponent_bias(type) + nan_only);
}

double kp_ulp(kp_dtype dtype, double value)
{
    const kp_dtype_traits *type = kp_traits(dtype);
    if (!type->exponent_bits)
        return 1;
    const int least = 1 - exponent_bias(type);
    const int greatest = exponent_bias(type) + (type->specials == KP_NAN_ONLY);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)(bits >> 52 & 0x7FF) - 1023;
    exponent = exponent < least ? least : exponent > greatest ? greatest : exponent;
    return power_of_two(exponent) * power_of_two(-type->mantissa_bits);
}

/* What a declared precision adds. A product rounds both its operands and itself, whatever K is.
 * Tensor cores truncate an fp32 operand to tf32, so its u is twice that of rounding to nearest. */
static double declared_bound(const kp_tolerance *tolerance, const kp_truth *truth)
{
    const kp_precision *declared = &tolerance->precision;
    const kp_dtype operands =
        declared->computes_in ? declared->computes_in : declared->accumulates_in;
    if (!operands)
        return 0;
    const kp_narrow_error narrow = kp_narrowed(*truth);
    const double u = operands == KP_TF32 ? 0x1p-10 : kp_ulp(operands, 1) / 2;
    const double underflows = operands == KP_F16 ? 8 * kp_ulp(KP_F16, 0) : 0;
    const double sums = declared->accumulates_in ? kp_ulp(KP_F16, 1) / 2 * narrow.drift : 0;
    return u * fmax(tolerance->k, 3) * narrow.scale + sums + underflows;
}

/* What the arithmetic may be off by, before the result is stored. */
static double arithmetic_bound(const kp_tolerance *tolerance, const kp_truth *truth)
{
    const bool wide = kp_compute_dtype(tolerance->dtype) == KP_F64;
    return (wide ? 0x1p-53 : 0x1p-24) * (tolerance->k * truth->scale + truth->drift) +
           truth->slack + (wide ? DBL_MIN : (double)FLT_MIN) + declared_bound(tolerance, truth);
}

/* Whether `got` is what storing makes of a value past the type's range: infinity, or NaN where the
 * type has none; or for integers and fp8, the end of the range. */
static bool is_overflow(const kp_tolerance *tolerance, const kp_truth *truth, double got)
{
    const kp_dtype_traits *type = kp_traits(tolerance->dtype);
    const bool saturates = type->size == 1 || !type->exponent_bits;
    if (isfinite(got) && !saturates)
        return false;
    const double greatest = greatest_finite(type);
    const double least = type->exponent_bits ? -greatest : type->is_signed ? -greatest - 1 : 0;
    if (isfinite(got))
        return got == fmin(fmax(truth->value, least), greatest);
    const double toward = isnan(got) ? fabs(truth->value) : got > 0 ? truth->value : -truth->value;
    return (!isnan(got) || type->specials == KP_NAN_ONLY) &&
           toward + arithmetic_bound(tolerance, truth) >=
               greatest + kp_ulp(tolerance->dtype, greatest) / 2;
}

double kp_bound(const kp_tolerance *tolerance, const kp_truth *truth)
{
    if (tolerance->exact)
        return 0;
    const double bound = arithmetic_bound(tolerance, truth);
    return bound + kp_ulp(tolerance->dtype, fabs(truth->value) + bound) / 2;
}

bool kp_is_significant(const kp_tolerance *tolerance, double value)
{
    const kp_truth zero = kp_exact(0);
    return fabs(value) > 2 * kp_bound(tolerance, &zero);
}

double kp_excess(const kp_tolerance *tolerance, const kp_truth *truth, double got)
{
    if (truth->slack == HUGE_VAL)
        return 0;
    if (isnan(truth->value))
        return isnan(got) ? 0 : HUGE_VAL;
    if (tolerance->exact)
        return got == truth->value && !signbit(got) == !signbit(truth->value) ? 0 : HUGE_VAL;
    if (got == truth->value || is_overflow(tolerance, truth, got))
        return 0;
    /* A reference whose scale is NaN, or negative for want of a fabs, passes nothing. */
    const double bound = kp_bound(tolerance, truth);
    const double excess = fabs(got - truth->value) / bound;
    return bound > 0 && !isnan(excess) ? excess : HUGE_VAL;
}

double kp_stored_excess(const kp_tolerance *tolerance, const kp_truth *truth, const void *data,
                        int64_t index)
{
    if (kp_tolerance_is_real(tolerance))
        return kp_excess(tolerance, truth, kp_read(data, tolerance->dtype, index));
    const size_t size = kp_dtype_size(tolerance->dtype);
    const bool same = (kp_read_bits(data, size, index) ^ truth->bits) << (64 - 8 * size) == 0;
    return same || truth->slack == HUGE_VAL ? 0 : HUGE_VAL;
}
