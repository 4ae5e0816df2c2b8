/* Activations and their slopes in double precision, in forms that do not cancel. */
#include "kernels/activation/activation.h"
#include "kernproof/reference.h"
#include "reference/activation/relative.h"

#include <float.h>

static const double SHARPNESS = KP_ACTIVATION_SHARPNESS;

/* (z + sqrt(z^2 + 4)) / 2, which is the positive root of y - 1/y = z. */
static double squareplus(double z)
{
    return exp(asinh(z / 2));
}

/* y^2 / (y^2 + 1) */
static double squareplus_slope(double y)
{
    return 1 / (1 + 1 / (y * y));
}

static kp_truth value_at(kp_activation_fn fn, double x)
{
    const double z = SHARPNESS * x;
    switch (fn) {
    case KP_ACTIVATION_RELU:
        return kp_exact(x < 0 ? 0 : x);
    case KP_ACTIVATION_LEAKY_RELU:
        return kp_rounded(x < 0 ? KP_LEAKY_SLOPE * x : x);
    case KP_ACTIVATION_EXP:
        return kp_exp_truth(x);
    case KP_ACTIVATION_SIGMOID:
        return kp_logistic_truth(x);
    case KP_ACTIVATION_SQUAREPLUS:
        return kp_rounded(squareplus(z) / SHARPNESS);
    case KP_ACTIVATION_SOFTPLUS:
        return kp_relative_at((z > 0 ? z + log1p(exp(-z)) : log1p(exp(z))) / SHARPNESS, x,
                              kp_logistic(z));
    case KP_ACTIVATION_TANH:
        return kp_rounded(tanh(x));
    case KP_ACTIVATION_SINE:
        return kp_rounded(sin(x));
    default:
        return kp_exact(x);
    }
}

/* Times `factor`. tanh's slope at x is 4 times the sigmoid's at 2 x. */
static kp_truth sigmoid_slope(double x, double factor)
{
    const double slope = factor * kp_logistic_slope(x);
    return kp_relative_at(slope, x, slope * tanh(x / 2));
}

/* At the corner, and at NaN, both ReLUs take the slope on the left. */
static kp_truth slope_at(kp_activation_fn fn, double x)
{
    const double z = SHARPNESS * x;
    switch (fn) {
    case KP_ACTIVATION_RELU:
        return kp_exact(x > 0);
    case KP_ACTIVATION_LEAKY_RELU:
        return kp_rounded(x > 0 ? 1 : KP_LEAKY_SLOPE);
    case KP_ACTIVATION_EXP:
        return value_at(fn, x);
    case KP_ACTIVATION_SIGMOID:
        return sigmoid_slope(x, 1);
    case KP_ACTIVATION_SQUAREPLUS:
        return kp_rounded(squareplus_slope(squareplus(z)));
    case KP_ACTIVATION_SOFTPLUS:
        return kp_logistic_truth(z);
    case KP_ACTIVATION_TANH:
        return sigmoid_slope(2 * x, 4);
    case KP_ACTIVATION_SINE:
        return kp_rounded(cos(x));
    default:
        return kp_exact(1);
    }
}

/* These formulas also fix the result for a `y` that the function never gives. */
static kp_truth slope_at_output(kp_activation_fn fn, double y)
{
    const double z = SHARPNESS * y;
    switch (fn) {
    case KP_ACTIVATION_EXP:
        return kp_rounded(y);
    case KP_ACTIVATION_SIGMOID:
        return kp_rounded(y * (1 - y));
    case KP_ACTIVATION_SQUAREPLUS:
        return kp_rounded(squareplus_slope(z));
    case KP_ACTIVATION_SOFTPLUS:
        return kp_relative_at(-expm1(-z), z, exp(-z));
    case KP_ACTIVATION_TANH:
        return kp_rounded((1 - y) * (1 + y));
    default:
        return slope_at(fn, y);
    }
}

/* The slope is an fp32 number. It may underflow (tanh's is 4 times a number that does). It is
 * infinite past the largest float, and either result stands where its error could take it across.
 */
static kp_truth gradient(const kp_activation_args *args, int64_t index, kp_truth slope)
{
    const double grad_y = kp_read(args->grad_y, args->dtype, index);
    const double excess = fabs(slope.value) - (double)FLT_MAX;
    if (fabs(excess) < KP_RELATIVE_K * 0x1p-24 * slope.scale)
        return kp_bounded(grad_y * slope.value, 0, HUGE_VAL);
    if (excess > 0)
        return kp_exact(grad_y * slope.value * HUGE_VAL);
    const double underflow = slope.scale > 0 ? 4 * (double)FLT_MIN : 0;
    if (isinf(grad_y) && !(fabs(slope.value) < underflow))
        return kp_exact(grad_y * slope.value);
    return kp_bounded(grad_y * slope.value, fabs(grad_y) * slope.scale, fabs(grad_y) * underflow);
}

static kp_truth forward(const kp_activation_args *args, int tensor, int64_t index)
{
    (void)tensor;
    return value_at(args->fn, kp_read(args->x, args->dtype, index));
}

static kp_truth backward(const kp_activation_args *args, int tensor, int64_t index)
{
    (void)tensor;
    return gradient(args, index, slope_at(args->fn, kp_read(args->x, args->dtype, index)));
}

static kp_truth backward_output(const kp_activation_args *args, int tensor, int64_t index)
{
    (void)tensor;
    return gradient(args, index, slope_at_output(args->fn, kp_read(args->y, args->dtype, index)));
}

KP_REFERENCE(activation_forward, .k = KP_RELATIVE_K, .element = forward);
KP_REFERENCE(activation_backward, .k = KP_RELATIVE_K, .element = backward);
KP_REFERENCE(activation_backward_output, .k = KP_RELATIVE_K, .element = backward_output);
