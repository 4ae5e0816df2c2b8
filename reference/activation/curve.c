/* The curves in double precision. A filter's argument, u = x * inv_radius, is exact here. */
#include "kernels/activation/activation.h"
#include "kernproof/reference.h"
#include "reference/activation/relative.h"

#include <float.h>

/* log(p / (1 - p)), by way of the nearer end. */
static double logit(double p)
{
    const double margin = fmax(fmin(p, 1 - p), KP_LOGIT_MARGIN);
    return copysign(log1p((1 - 2 * margin) / margin), p - 0.5);
}

static kp_truth gaussian(double u)
{
    return kp_relative_at(exp(-u * u / 2), u, u * exp(-u * u / 2));
}

static kp_truth quartic(double u)
{
    const double bump = fmax((1 - u) * (1 + u), 0);
    return kp_relative_at(15.0 / 16 * bump * bump, u, 15.0 / 4 * u * bump);
}

/* The integral of the quartic from -1, in powers of the distance from there. */
static kp_truth quartic_cdf(double u)
{
    const double t = fmin(fmax(1 + u, 0), 2);
    return kp_relative_at(t * t * t * (20 - 15 * t + 3 * t * t) / 16, u, quartic(u).value);
}

/* `shape` may have underflowed before it is scaled. */
static kp_truth times(kp_truth shape, double factor)
{
    return kp_bounded(shape.value * factor, shape.scale * factor, factor * (double)FLT_MIN);
}

static kp_truth weight_decay(const kp_curve_args *args, double weight)
{
    const double kept = (1 - (double)args->relative) * weight;
    const double step = copysign((double)args->absolute, weight);
    return kp_relative_at(kept - step, kept, 1);
}

static kp_truth curve(const kp_curve_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const double x = (double)args->x[index];
    const double inv_radius = (double)args->inv_radius;
    const double u = x * inv_radius;
    const double peak = 1 / sqrt(2 * M_PI);
    const double z = KP_CDF_APPROX_RATE * u;
    if (isnan(x))
        return kp_exact(x);
    switch (args->fn) {
    case KP_CURVE_LOGISTIC:
        return kp_logistic_truth(x);
    case KP_CURVE_LOGIT:
        return kp_rounded(logit(x));
    case KP_CURVE_SMOOTHSTEP:
        return kp_rounded(x * x * (3 - 2 * x));
    case KP_CURVE_SMOOTHSTEP_DERIVATIVE:
        return kp_rounded(6 * x * (1 - x));
    case KP_CURVE_SMOOTHSTEP_2ND_DERIVATIVE:
        return kp_relative_at(6 - 12 * x, x, 12);
    case KP_CURVE_GAUSSIAN_CDF:
        return kp_relative_at(erfc(-u / M_SQRT2) / 2, u, peak * gaussian(u).value);
    case KP_CURVE_GAUSSIAN_CDF_APPROX: /* the rate brings further roundings */
        return kp_relative_at(kp_logistic(z), 2 * z, kp_logistic_slope(z));
    case KP_CURVE_GAUSSIAN_CDF_APPROX_DERIVATIVE:
        return kp_rounded(x * (1 - x) * KP_CDF_APPROX_RATE * inv_radius);
    case KP_CURVE_GAUSSIAN_PDF:
        return times(gaussian(u), peak * inv_radius);
    case KP_CURVE_GAUSSIAN_PDF_MAX_1:
        return gaussian(u);
    case KP_CURVE_TENT:
        return kp_relative_at(fmax(1 - fabs(u), 0), u, fabs(u) < 1);
    case KP_CURVE_TENT_CDF:
        return kp_relative_at(fmin(fmax(u + 0.5, 0), 1), u, fabs(u) < 0.5);
    case KP_CURVE_QUARTIC:
        return quartic(u);
    case KP_CURVE_QUARTIC_CDF:
        return quartic_cdf(u);
    case KP_CURVE_QUARTIC_CDF_DERIV:
        return times(quartic(u), inv_radius);
    default:
        return weight_decay(args, x);
    }
}

KP_REFERENCE(curve, .k = KP_RELATIVE_K, .element = curve);
