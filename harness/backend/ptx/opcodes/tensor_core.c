#include "harness/backend/ptx/opcodes/tensor_core.h"

#include "harness/backend/ptx/opcodes/formats.h"
#include "harness/backend/ptx/opcodes/lanewise.h"

/* Exact products are aligned to the greatest exponent, cut off this many bits below it, and added
 * as integers. */
enum { KEPT_BITS = 25, ZERO_EXPONENT = -1000, MAX_FP8_TERMS = 32 };

ptx_factor ptx_factor_of(const ptx_type *type, uint64_t bits)
{
    if (type->kind != 'f')
        return (ptx_factor){(double)(int64_t)ptx_extend(ptx_width_of(type), bits), 0};
    const double value = ptx_value_of(type, bits);
    const int own = (int)(ptx_f64_bits(value) >> 52 & 0x7FF) - 1023;
    const int least = type->bits == 8 ? -14 : 2 - (1 << (type->exponent - 1));
    return (ptx_factor){value, value == 0 ? ZERO_EXPONENT : own < least ? least : own};
}

static uint64_t fused_dot(const ptx_factor *a, const ptx_factor *b, unsigned count,
                          const ptx_type *type, ptx_factor c)
{
    double rough = c.value;
    int top = c.exponent;
    for (unsigned k = 0; k < count; k++) {
        rough += a[k].value * b[k].value;
        top = a[k].exponent + b[k].exponent > top ? a[k].exponent + b[k].exponent : top;
    }
    if (!isfinite(rough) || top < ZERO_EXPONENT / 2)
        return ptx_round(type, rough + 0.0, PTX_NEAREST, false);
    const double scale = ptx_f64_of((uint64_t)(1023 + KEPT_BITS - top) << 52);
    int64_t sum = (int64_t)(c.value * scale);
    for (unsigned k = 0; k < count; k++)
        sum += (int64_t)(a[k].value * b[k].value * scale);
    const double value = (double)sum / scale;
    const bool truncates = type == &ptx_f32 && fabs(value) < 0x1p128;
    const uint64_t bits = ptx_round(type, value, truncates ? PTX_TO_ZERO : PTX_NEAREST, false);
    return bits << (65 - type->bits) ? bits : 0;
}

/* It is done in f16: the low halves of the registers, then the high ones. An ordinary add follows.
 */
static uint64_t fp8_dot(const ptx_factor *a, const ptx_factor *b, unsigned count,
                        const ptx_type *type, ptx_factor c)
{
    ptx_factor total = ptx_factor_of(type, 0);
    for (unsigned half = 0; half < 4; half += 2) {
        ptx_factor left[MAX_FP8_TERMS], right[MAX_FP8_TERMS];
        unsigned taken = 0;
        for (unsigned k = 0; k < count && taken < MAX_FP8_TERMS; k++) {
            left[taken] = a[k];
            right[taken] = b[k];
            taken += (k & 2) == half;
        }
        total = ptx_factor_of(type, fused_dot(left, right, taken, type, total));
    }
    return ptx_round(type, ptx_sticky_sum(total.value, c.value), PTX_NEAREST, false);
}

uint64_t ptx_tensor_dot(const ptx_type *factors, const ptx_factor *a, const ptx_factor *b,
                        unsigned count, unsigned most, const ptx_type *sum, ptx_factor c,
                        bool saturate)
{
    if (factors->kind != 'f' || factors == &ptx_f64) {
        for (unsigned k = 0; k < count; k++)
            c.value = fma(a[k].value, b[k].value, c.value);
        if (factors == &ptx_f64)
            return ptx_f64_bits(c.value);
        return saturate ? ptx_clamp(ptx_width_of(sum), (int64_t)c.value)
                        : (uint64_t)(int64_t)c.value;
    }
    if (factors->bits == 8)
        return fp8_dot(a, b, count, sum, c);
    uint64_t bits = 0;
    for (unsigned k = 0; k < count; k += most) {
        bits = fused_dot(a + k, b + k, count - k < most ? count - k : most, sum, c);
        c = ptx_factor_of(sum, bits);
    }
    return bits;
}
