/* The description of curve. */
#include "kernels/activation/fill.h"

static const kp_param params[] = {
    KP_SIZE(kp_curve_args, n, 1 << 26, 0, KP_MAX_COUNT, "values"),
    KP_CHOICE(kp_curve_args, fn,
              "logistic logit smoothstep smoothstep_derivative smoothstep_2nd_derivative "
              "gaussian_cdf gaussian_cdf_approx gaussian_cdf_approx_derivative gaussian_pdf "
              "gaussian_pdf_max_1 tent tent_cdf quartic quartic_cdf quartic_cdf_deriv weight_decay",
              "function"),
    KP_REAL(kp_curve_args, inv_radius, 1, 0x1p-20, 0x1p20, "a filter's argument is x times this"),
    KP_REAL(kp_curve_args, relative, 0x1p-7, 0, 1, "weight_decay: the share that is taken off"),
    KP_REAL(kp_curve_args, absolute, 0x1p-10, 0, 0x1p20, "weight_decay: the step towards zero"),
    KP_FILL_PARAM(kp_curve_args, "x"),
    KP_END,
};

static const kp_tensor tensors[] = {
    KP_INPUT(kp_curve_args, x, KP_F32, "[n]"),
    KP_OUTPUT(kp_curve_args, y, KP_F32, "[n]"),
    KP_END,
};

static const kp_case cases[] = {
    KP_CASE("small", KP_SMOKE, "n=1003 fn=* inv_radius=0.3"),
    KP_CASE("stream", KP_STANDARD, "n=2^26 fn=logit,gaussian_cdf,quartic_cdf"),
    KP_CASE("stream", KP_SWEEP, "n=2^26 fn=*"),
    KP_CASE("sizes", KP_SWEEP, "n=2^10,2^14,2^18,2^20,2^22,2^24 fn=gaussian_cdf"),
    KP_FILL_CASES("n=515 fn=*"),
    KP_CASE("radii", KP_EDGE, "n=515 fn=* inv_radius=1e-6,1e6 fill=bits"),
    KP_CASE("decay", KP_EDGE, "n=515 fn=weight_decay relative=0,0.1,1 absolute=0,0.7"),
    KP_CASE("tiny", KP_EDGE, "n=0,1,3,4,5"),
    KP_CASE("tiles", KP_EDGE, "n=tiles"),
    KP_CASE("misaligned", KP_EDGE, "n=1,1031", .misaligned = true),
    KP_END,
};

static kp_shape shape(const kp_curve_args *args, int tensor)
{
    (void)tensor;
    return KP_SHAPE(args->n);
}

static double generate(const kp_curve_args *args, int tensor, int64_t index, uint64_t seed)
{
    (void)tensor;
    switch (args->fn) {
    case KP_CURVE_LOGIT:
    case KP_CURVE_SMOOTHSTEP:
    case KP_CURVE_SMOOTHSTEP_DERIVATIVE:
    case KP_CURVE_SMOOTHSTEP_2ND_DERIVATIVE:
    case KP_CURVE_GAUSSIAN_CDF_APPROX_DERIVATIVE:
        return kp_filled_fraction(args->fill, index, seed);
    default:
        return kp_filled_value(args->fill, index, seed);
    }
}

KP_OPERATION(curve,
             .summary = "Apply a filter, a CDF, a smoothstep or a weight decay to each value",
             .header = "kernels/activation/activation.h", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape, .generate = generate, .one_argument = true);
