/* The bits of PTX's real types, from e4m3 to f64. */
#ifndef HARNESS_BACKEND_PTX_OPCODES_FORMATS_H
#define HARNESS_BACKEND_PTX_OPCODES_FORMATS_H

#include "harness/backend/ptx/opcodes/opcodes.h"

#include <math.h>

/* The low element of `bits`, exactly. */
double ptx_value_of(const ptx_type *type, uint64_t bits);
/* One element. With `finite`, what is too large becomes the largest number. */
uint64_t ptx_round(const ptx_type *type, double value, ptx_rounding rounding, bool finite);
/* The same for the number +-significand * 2^exponent. */
uint64_t ptx_round_parts(const ptx_type *type, bool negative, uint64_t significand, int exponent,
                         ptx_rounding rounding, bool finite);

/* A subnormal number of the type becomes zero. */
double ptx_flush(const ptx_type *type, double value);
/* a + b, such that rounding it to a narrower type is as rounding the exact sum. */
double ptx_sticky_sum(double a, double b);
/* min or max, under PTX_KEEPS_NAN and PTX_XORSIGN. */
double ptx_extreme(double a, double b, bool greatest, uint32_t flags);

/* Takes those of .ftz, .sat and the other flags of real arithmetic that are there. */
void ptx_take_real_flags(ptx_decoding *d);

static inline double ptx_saturate(double value)
{
    return value > 1 ? 1 : value > 0 ? value : 0;
}

static inline float ptx_f32_of(uint64_t bits)
{
    return (union {
               uint32_t bits;
               float value;
           }){(uint32_t)bits}
        .value;
}

static inline double ptx_f64_of(uint64_t bits)
{
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}

/* A GPU's single-precision arithmetic gives only one NaN. */
static inline uint32_t ptx_f32_bits(float value)
{
    return isnan(value) ? 0x7FFFFFFF
                        : (union {
                              float value;
                              uint32_t bits;
                          }){value}
                              .bits;
}

static inline uint64_t ptx_f64_bits(double value)
{
    return (union {
               double value;
               uint64_t bits;
           }){value}
        .bits;
}

#endif
