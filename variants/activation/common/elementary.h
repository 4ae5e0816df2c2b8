/* Elementary functions in fp32 that keep a small relative error everywhere, in few instructions.
 * Errors are in u = 2^-24, from the PTX manual's worst cases: 4 u for ex2, 2 u for rcp and sqrt.
 * Polynomials are minimax fits for relative error, unless they say otherwise. */
#ifndef VARIANTS_ACTIVATION_COMMON_ELEMENTARY_H
#define VARIANTS_ACTIVATION_COMMON_ELEMENTARY_H

#include "kernproof/device/approximate.h"

namespace
{

constexpr double LOG2_E = 1.4426950408889634;

/* Coefficients from the constant term up. */
template <typename... Rest>
__device__ __forceinline__ float polynomial(float x, float constant, Rest... rest)
{
    if constexpr (sizeof...(rest) == 0)
        return constant;
    else
        return fmaf(polynomial(x, rest...), x, constant);
}

/* e^(Rate x), for a result that is stored as T. Rounding the base-2 exponent costs up to 2 |Rate x|
 * u. A 16-bit result cannot show that; for an fp32 one it is put back, which leaves 6 u. */
template <typename T, int Rate = 1>
__device__ __forceinline__ float exponential(float x)
{
    constexpr auto HIGH = static_cast<float>(Rate * LOG2_E);
    constexpr auto LOW = static_cast<float>(Rate * LOG2_E - HIGH);
    const float exponent = __fmul_rn(x, HIGH);
    if constexpr (sizeof(T) == 2)
        return kp_exp2(exponent);
    const float lost = fmaf(x, LOW, fmaf(x, HIGH, -exponent));
    /* The limits matter only where the power is zero or infinite, and must stay so. */
    const float gain = fminf(fmaxf(fmaf(lost, static_cast<float>(1 / LOG2_E), 1), 0.5F), 2.0F);
    return kp_exp2(exponent) * gain;
}

/* 1 / (1 + e^(-Rate x)): 9 u. */
template <typename T, int Rate = 1>
__device__ __forceinline__ float logistic(float x)
{
    return kp_fast_reciprocal(1 + exponential<T, -Rate>(x));
}

/* The logistic function's slope at Rate x, from the side on which nothing cancels: 14 u. */
template <typename T, int Rate = 1>
__device__ __forceinline__ float logistic_slope(float x)
{
    const float power = exponential<T, -Rate>(fabsf(x));
    const float share = kp_fast_reciprocal(1 + power);
    return power * share * share;
}

/* log(1 + x) / x on [0, 1]: 3 u. */
__device__ __forceinline__ float log1p_ratio(float x)
{
    return polynomial(x, 1.0F, -0.499996483F, 0.33321324F, -0.248571634F, 0.191536561F,
                      -0.137538046F, 0.0792045668F, -0.0300658103F, 0.00536482921F);
}

/* (e^x - 1) / x for |x| <= 1/2, by Taylor's series: 2 u. */
__device__ __forceinline__ float expm1_ratio(float x)
{
    return polynomial(x, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040,
                      1.0F / 40320);
}

/* 8 u, just past the polynomial's end. */
__device__ __forceinline__ float hyperbolic_tangent(float x)
{
    const float square = x * x;
    const float bend =
        polynomial(square, -0.333329469F, 0.133207247F, -0.0526718125F, 0.0164375808F);
    const float power = kp_exp2(fabsf(x) * static_cast<float>(2 * LOG2_E));
    const float outer = copysignf(fmaf(-2, kp_fast_reciprocal(1 + power), 1), x);
    return fabsf(x) < 0.55F ? fmaf(square * bend, x, x) : outer;
}

/* The library's exact reduction, kept out of the streaming loop. */
template <bool Cosine>
__device__ __attribute__((noinline)) float distant_sine(float x)
{
    return Cosine ? cosf(x) : sinf(x);
}

/* sin(x) or cos(x) of a value that is stored as T, as plus or minus the sine of the distance from
 * the nearest zero: 4 u, there too. */
template <typename T, bool Cosine>
__device__ __forceinline__ float sine(float x)
{
    constexpr float INVERSE_PI = 0.318309886F;
    constexpr float ROUNDER = 0x1.8p23F; /* a sum with it has a whole number in its last bits */
    const float nearest =
        Cosine ? fmaf(x, INVERSE_PI, 0.5F) + ROUNDER : fmaf(x, INVERSE_PI, ROUNDER);
    const float turns = Cosine ? nearest - ROUNDER - 0.5F : nearest - ROUNDER;
    /* Pi in three parts. */
    float angle = fmaf(turns, -0x1.921FB6p1F, x);
    angle = fmaf(turns, 0x1.777A5Cp-24F, angle);
    angle = fmaf(turns, 0x1.EE59DAp-49F, angle);
    const float square = angle * angle;
    const float bend =
        polynomial(square, -0.166666597F, 0.00833306182F, -0.000198092588F, 2.6049795e-06F);
    const float wave = fmaf(square * bend, angle, angle);
    /* No finite f16 is this large. */
    if (!std::is_same_v<T, kp_f16> && fabsf(x) > 65536)
        return distant_sine<Cosine>(x);
    return __uint_as_float(__float_as_uint(wave) ^ __float_as_uint(nearest) << 31);
}

} // namespace

#endif
