/* The bound that activations, curves and softmax share: a relative error, however small the value.
 */
#ifndef REFERENCE_ACTIVATION_RELATIVE_H
#define REFERENCE_ACTIVATION_RELATIVE_H

#include "kernproof/truth.h"

/* The longest honest chain is the sigmoid's slope, e / (1 + e)^2. It takes 6 u from an exponential
 * that is good to 2 ulps, twice 3 u from a sum and its reciprocal, and 3 u from products. */
enum { KP_RELATIVE_K = 16 };

/* f(a), where a kernel must first work `a` out (10 x, or x log2(e)) and may round it four times on
 * the way. `slope` is f'(a). */
static inline kp_truth kp_relative_at(double value, double a, double slope)
{
    const double sensitivity = isfinite(a * slope) ? fabs(a * slope) : 0;
    return kp_bounded(value, fabs(value) + sensitivity * 4 / KP_RELATIVE_K, 0);
}

static inline kp_truth kp_exp_truth(double x)
{
    const double power = exp(x);
    return kp_relative_at(power, x, power);
}

static inline double kp_logistic(double x)
{
    return 1 / (1 + exp(-x));
}

static inline double kp_logistic_slope(double x)
{
    const double small = exp(-fabs(x));
    return small / ((1 + small) * (1 + small));
}

static inline kp_truth kp_logistic_truth(double x)
{
    return kp_relative_at(kp_logistic(x), x, kp_logistic_slope(x));
}

#endif
