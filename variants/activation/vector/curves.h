/* The table of curves, in forms that neither cancel nor overflow. */
#ifndef VARIANTS_ACTIVATION_VECTOR_CURVES_H
#define VARIANTS_ACTIVATION_VECTOR_CURVES_H

#include "kernels/activation/activation.h"
#include "variants/activation/common/elementary.h"

namespace
{

/* Works from the nearer end, whose distance is exact. */
__device__ __forceinline__ float logit(float p)
{
    const float margin = fmaxf(fminf(p, 1 - p), static_cast<float>(KP_LOGIT_MARGIN));
    return copysignf(log1pf(fmaf(-2, margin, 1) * kp_fast_reciprocal(margin)), p - 0.5F);
}

__device__ __forceinline__ float gaussian(float u)
{
    return exponential<float>(-0.5F * u * u);
}

/* The tail is the Gaussian times a smooth factor, fitted here in s = a / (1 + a), a = 3/8 |u|. It
 * has underflowed by |u| = 14. */
__device__ __forceinline__ float gaussian_cdf(float u)
{
    const float distance = fminf(fabsf(u), 14);
    const float t = kp_fast_reciprocal(fmaf(0.375F, distance, 1));
    const float fit =
        polynomial(0.375F * distance * t, 1.0F, -1.12767875F, 0.299697787F, 0.245951116F,
                   -0.0642654821F, 0.025262095F, -0.232416227F, 0.204248622F, -0.0515494086F);
    const float tail = 0.5F * t * fit * gaussian(distance);
    return u < 0 ? tail : 1 - tail;
}

/* `left` and `right` are the distances from the ends, 1 + u and 1 - u. */
__device__ __forceinline__ float quartic(float left, float right)
{
    const float bump = fmaxf(left * right, 0);
    return 15.0F / 16 * bump * bump;
}

/* The tail is a multiple of the cube of the distance from the nearer end. */
__device__ __forceinline__ float quartic_cdf(float left, float right)
{
    const float t = fmaxf(fminf(left, right), 0);
    const float tail = t * t * t * polynomial(t, 20.0F / 16, -15.0F / 16, 3.0F / 16);
    return left < right ? tail : 1 - tail;
}

/* Minima and maxima drop NaN, so the caller puts it back. */
template <int Fn>
__device__ __forceinline__ float curve_at(float x, const kp_curve_args &args)
{
    constexpr auto RATE = static_cast<float>(KP_CDF_APPROX_RATE);
    constexpr float PEAK = 0.398942280F; /* 1 / sqrt(2 pi) */
    const float inv_radius = args.inv_radius;
    const float u = x * inv_radius;
    const float left = fmaf(x, inv_radius, 1);
    const float right = fmaf(-x, inv_radius, 1);
    // clang-format off
    switch (Fn) {
    case KP_CURVE_LOGISTIC:                       return logistic<float>(x);
    case KP_CURVE_LOGIT:                          return logit(x);
    case KP_CURVE_SMOOTHSTEP:                     return x * x * fmaf(-2, x, 3);
    case KP_CURVE_SMOOTHSTEP_DERIVATIVE:          return 6 * x * (1 - x);
    case KP_CURVE_SMOOTHSTEP_2ND_DERIVATIVE:      return fmaf(-12, x, 6);
    case KP_CURVE_GAUSSIAN_CDF:                   return gaussian_cdf(u);
    case KP_CURVE_GAUSSIAN_CDF_APPROX:            return logistic<float>(RATE * inv_radius * x);
    case KP_CURVE_GAUSSIAN_CDF_APPROX_DERIVATIVE: return RATE * inv_radius * x * (1 - x);
    case KP_CURVE_GAUSSIAN_PDF:                   return PEAK * inv_radius * gaussian(u);
    case KP_CURVE_GAUSSIAN_PDF_MAX_1:             return gaussian(u);
    case KP_CURVE_TENT:                           return fmaxf(fminf(left, right), 0);
    case KP_CURVE_TENT_CDF:                       return __saturatef(fmaf(x, inv_radius, 0.5F));
    case KP_CURVE_QUARTIC:                        return quartic(left, right);
    case KP_CURVE_QUARTIC_CDF:                    return quartic_cdf(left, right);
    case KP_CURVE_QUARTIC_CDF_DERIV:              return quartic(left, right) * inv_radius;
    default:                                      return fmaf(1 - args.relative, x, -copysignf(args.absolute, x));
    }
    // clang-format on
}

} // namespace

#endif
