#include "harness/backend/ptx/opcodes/formats.h"

static int bias_of(const ptx_type *type)
{
    return (1 << (type->exponent - 1)) - 1;
}

/* tf32 leaves the low bits of its register unused. */
static int padding_of(const ptx_type *type)
{
    return type->bits - 1 - type->exponent - type->fraction;
}

/* The least magnitude that is no number: infinity, or for e4m3, which has none, its NaN. */
static uint64_t limit_of(const ptx_type *type)
{
    return type->exponent == 4 ? 0x7F : ((1ULL << type->exponent) - 1) << type->fraction;
}

/* What a normal number's exponent field gains, in place, as it becomes a double. */
static uint64_t rebias(const ptx_type *type)
{
    return (uint64_t)(1023 - bias_of(type)) << 52;
}

static double power_of_two(int exponent)
{
    return ptx_f64_of((uint64_t)(exponent + 1023) << 52);
}

double ptx_value_of(const ptx_type *type, uint64_t bits)
{
    if (type == &ptx_f32)
        return (double)ptx_f32_of(bits);
    if (type == &ptx_f64)
        return ptx_f64_of(bits);
    const uint64_t sign = 1ULL << (type->bits - 1);
    const uint64_t magnitude = (bits & (sign - 1)) >> padding_of(type);
    const uint64_t one = 1ULL << type->fraction;
    const int field = (int)(magnitude >> type->fraction);
    if (field && magnitude < limit_of(type))
        return ptx_f64_of((uint64_t)((bits & sign) != 0) << 63 |
                          ((magnitude << (52 - type->fraction)) + rebias(type)));
    double value = (double)((magnitude & (one - 1)) | (field ? one : 0)) *
                   power_of_two((field ? field : 1) - bias_of(type) - type->fraction);
    if (magnitude >= limit_of(type))
        value = magnitude & (one - 1) ? (double)NAN : (double)INFINITY;
    return bits & sign ? -value : value;
}

static uint64_t with_sign(const ptx_type *type, bool negative, uint64_t magnitude)
{
    return (uint64_t)negative << (type->bits - 1) | magnitude << padding_of(type);
}

uint64_t ptx_round_parts(const ptx_type *type, bool negative, uint64_t significand, int exponent,
                         ptx_rounding rounding, bool finite)
{
    if (!significand)
        return with_sign(type, negative, 0);
    const int zeros = __builtin_clzll(significand);
    const int field = exponent + 63 - zeros + bias_of(type);
    const int shift = 63 - type->fraction + (field < 1 ? 1 - field : 0);
    significand <<= zeros;
    const uint64_t kept = shift < 64 ? significand >> shift : 0;
    const uint64_t rest = shift <= 64 ? significand << (64 - shift) : 1;
    const uint64_t half = 1ULL << 63;
    const bool outwards = rounding == (negative ? PTX_DOWN : PTX_UP);
    const bool nearest = rounding == PTX_NEAREST || rounding == PTX_NEAREST_AWAY;
    const bool up = nearest ? rest > half || (rest == half && (kept & 1 || rounding != PTX_NEAREST))
                            : outwards && rest;
    uint64_t magnitude = ((uint64_t)(field > 1 ? field - 1 : 0) << type->fraction) + kept + up;
    if (magnitude >= limit_of(type))
        magnitude = limit_of(type) - (finite || !(nearest || outwards));
    return with_sign(type, negative, magnitude);
}

uint64_t ptx_round(const ptx_type *type, double value, ptx_rounding rounding, bool finite)
{
    const uint64_t bits = ptx_f64_bits(value);
    const uint64_t one = 1ULL << 52;
    const int field = bits >> 52 & 0x7FF;
    if (type == &ptx_f64)
        return bits;
    if (rounding == PTX_NEAREST && field > 1023 - bias_of(type)) {
        const int dropped = 52 - type->fraction;
        const uint64_t wide = (bits << 1 >> 1) - rebias(type);
        const uint64_t magnitude =
            (wide + (1ULL << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped;
        if (magnitude < limit_of(type))
            return with_sign(type, bits >> 63, magnitude);
    }
    if (isnan(value))
        return with_sign(type, false, (1ULL << (type->exponent + type->fraction)) - 1);
    if (isinf(value))
        return with_sign(type, value < 0, limit_of(type) - finite);
    return ptx_round_parts(type, bits >> 63, (bits & (one - 1)) | (field ? one : 0),
                           (field ? field : 1) - 1075, rounding, finite);
}

double ptx_flush(const ptx_type *type, double value)
{
    return fabs(value) < power_of_two(1 - bias_of(type)) ? copysign(0, value) : value;
}

/* An inexact sum is rounded to the neighbour whose last bit is set. */
double ptx_sticky_sum(double a, double b)
{
    const double sum = a + b;
    const double b_part = sum - a;
    const double lost = (a - (sum - b_part)) + (b - b_part);
    if (!isfinite(sum) || lost == 0 || ptx_f64_bits(sum) & 1)
        return sum;
    return ptx_f64_of(ptx_f64_bits(sum) + ((lost > 0) == (sum > 0) ? 1 : UINT64_MAX));
}

double ptx_extreme(double a, double b, bool greatest, uint32_t flags)
{
    if (flags & PTX_XORSIGN)
        return copysign(ptx_extreme(fabs(a), fabs(b), greatest, flags & PTX_KEEPS_NAN),
                        !signbit(a) == !signbit(b) ? 1 : -1);
    if (isnan(a) || isnan(b))
        return flags & PTX_KEEPS_NAN ? (double)NAN : isnan(a) ? b : a;
    return (a == b ? signbit(b) != 0 : a > b) == greatest ? a : b;
}

void ptx_take_real_flags(ptx_decoding *d)
{
    for (int flag = 0; (flag = ptx_take_one(d, "ftz sat relu NaN xorsign satfinite")) >= 0;)
        d->in.flags |= 1U << flag;
    if (d->in.flags & PTX_XORSIGN)
        ptx_take(d, "abs");
}
