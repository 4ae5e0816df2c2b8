/* Where tiny-cuda-nn's formulas go wrong. A row names the first defect that applies to its inputs.
 */
#ifndef VARIANTS_ACTIVATION_NAIVE_DEFECTS_H
#define VARIANTS_ACTIVATION_NAIVE_DEFECTS_H

#include "kernels/activation/activation.h"
#include "kernproof/storage.h"
#include "kernproof/variant.h"

#include <math.h>

namespace
{

struct inputs {
    const void *data;
    kp_dtype dtype;
    int64_t count;

    template <typename Test>
    bool any(Test test) const
    {
        for (int64_t i = 0; i < count; i++)
            if (test(kp_read(data, dtype, i)))
                return true;
        return false;
    }
};

/* `where` speaks of the arguments `a`, and spares the scan; `condition` also of one input `v`. */
#define DEFECT(Args, values, name, where, condition, text)                                      \
    {                                                                                           \
        sizeof(kp_defect), name, text, [](const void *args) {                                   \
            [[maybe_unused]] const Args &a = *static_cast<const Args *>(args);                  \
            return (where) && values.any([&]([[maybe_unused]] double v) { return condition; }); \
        }                                                                                       \
    }
#define AT_X(...) DEFECT(kp_activation_args, (inputs{a.x, a.dtype, a.n}), __VA_ARGS__)
#define AT_Y(...) DEFECT(kp_activation_args, (inputs{a.y, a.dtype, a.n}), __VA_ARGS__)
#define IN_ROWS(...) DEFECT(kp_softmax_args, (inputs{a.x, a.dtype, a.n * a.width}), __VA_ARGS__)
#define ON_CURVE(...) DEFECT(kp_curve_args, (inputs{a.x, KP_F32, a.n}), __VA_ARGS__)

inline bool rounds_slope(const kp_activation_args &a)
{
    return a.dtype != KP_F32 && a.fn != KP_ACTIVATION_RELU && a.fn != KP_ACTIVATION_NONE;
}

inline bool clamps(kp_curve_fn fn)
{
    return fn == KP_CURVE_LOGIT || (fn >= KP_CURVE_TENT && fn <= KP_CURVE_QUARTIC_CDF_DERIV);
}

#define ROUNDED_SLOPE "the slope is rounded to 16 bits before it is used"
#define SQUARE_OVERFLOW "the square of 10 times the argument overflows past 1.8e18"
#define SQUAREPLUS_AND_SOFTPLUS                                                         \
    AT_X("softplus_overflow", a.fn == KP_ACTIVATION_SOFTPLUS, v > 8.87,                 \
         "exp(10 x) overflows past x = 8.87"),                                          \
        AT_X("squareplus_overflow", a.fn == KP_ACTIVATION_SQUAREPLUS, fabs(v) > 1.8e18, \
             SQUARE_OVERFLOW),                                                          \
        AT_X("squareplus_tail", a.fn == KP_ACTIVATION_SQUAREPLUS, v < -0.15,            \
             "z + sqrt(z^2 + 4) cancels for negative z")

const kp_defect forward_defects[] = {
    SQUAREPLUS_AND_SOFTPLUS,
    AT_X("softplus_tail", a.fn == KP_ACTIVATION_SOFTPLUS, v < -0.1,
         "log(exp(10 x) + 1) loses a small exponential"),
    AT_X("rounded_slope", rounds_slope(a) && a.fn == KP_ACTIVATION_LEAKY_RELU, v < 0,
         ROUNDED_SLOPE),
    AT_X("drops_nan", a.fn == KP_ACTIVATION_RELU, isnan(v), "a maximum turns NaN into 0"),
    KP_END,
};

const kp_defect backward_defects[] = {
    SQUAREPLUS_AND_SOFTPLUS,
    AT_X("sigmoid_tail", a.fn == KP_ACTIVATION_SIGMOID, v > 1, "1 - sigmoid(x) cancels"),
    AT_X("tanh_tail", a.fn == KP_ACTIVATION_TANH, fabs(v) > 1, "1 - tanh(x)^2 cancels"),
    AT_X("rounded_slope", rounds_slope(a), true, ROUNDED_SLOPE),
    KP_END,
};

const kp_defect backward_output_defects[] = {
    AT_Y("squareplus_overflow", a.fn == KP_ACTIVATION_SQUAREPLUS, fabs(v) > 1.8e18,
         SQUARE_OVERFLOW),
    AT_Y("softplus_tail", a.fn == KP_ACTIVATION_SOFTPLUS, fabs(v) < 0.04,
         "1 - exp(-10 y) cancels for small y"),
    AT_Y("rounded_slope", rounds_slope(a) && a.fn != KP_ACTIVATION_EXP, true, ROUNDED_SLOPE),
    KP_END,
};

const kp_defect softmax_defects[] = {
    IN_ROWS("overflow", true, v > 74 && v > 88 - log(a.width),
            "no maximum is taken off, so exponentials or their sum overflow"),
    IN_ROWS("underflow", true, v < -87 && isfinite(v),
            "no maximum is taken off, so exponentials underflow"),
    KP_END,
};

const kp_defect curve_defects[] = {
    ON_CURVE("logit_of_one", a.fn == KP_CURVE_LOGIT, v >= 1,
             "1 - 1e-9 is 1 in fp32, so the upper clamp does nothing"),
    ON_CURVE("logit_cancels", a.fn == KP_CURVE_LOGIT, v > 0.4,
             "1 / x - 1 loses digits near 1, and its logarithm near 1/2"),
    ON_CURVE("quartic_cdf_overflow", a.fn == KP_CURVE_QUARTIC_CDF, a.inv_radius *v < -1.8e19,
             "the polynomial is NaN below -1.8e19, and is clamped to 1"),
    ON_CURVE("quartic_cdf_tail", a.fn == KP_CURVE_QUARTIC_CDF,
             a.inv_radius *v > -1.02 && v * a.inv_radius < -0.3,
             "the polynomial cancels against 1/2"),
    ON_CURVE("product_overflow", a.fn == KP_CURVE_GAUSSIAN_CDF_APPROX_DERIVATIVE,
             fabs(v) > 1.8e19 && a.inv_radius < 1.3F,
             "x (1 - x) overflows before it is scaled down"),
    ON_CURVE("drops_nan", clamps(a.fn), isnan(v), "a clamp turns NaN into a number"),
    KP_END,
};

} // namespace

#endif
