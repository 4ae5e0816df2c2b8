/* activation/naive: tiny-cuda-nn's formulas, a thread for each value, or for each row of a softmax.
 * Idea:     the baseline. The function is chosen at run time and written as in a textbook.
 * Accepts:  fewer than 2^32 values, as its source counts them in 32 bits.
 * Rounding: fp32, but a slope is rounded to the storage type before it is used. Where nvcc fuses a
 *           product and a sum that cancel, the port says fmaf, so that both back ends agree.
 * Weakness: 2 or 4 bytes in flight for each thread, and the defects of defects.h.
 */
#include "kernproof/device.h"
#include "variants/activation/naive/defects.h"

namespace
{

constexpr int BLOCK = 128;
constexpr float SHARPNESS = KP_ACTIVATION_SHARPNESS;
constexpr auto LEAK = static_cast<float>(KP_LEAKY_SLOPE);

template <typename T>
__device__ float stored(float value)
{
    return kp_widen(kp_narrow<T>(value));
}

__device__ float logistic(float x)
{
    return 1 / (1 + expf(-x));
}

__device__ float squareplus(float z)
{
    return 0.5F * (z + sqrtf(fmaf(z, z, 4)));
}

__device__ float squareplus_slope(float y)
{
    return y * y / (y * y + 1);
}

template <typename T>
__device__ float value_at(kp_activation_fn fn, float x)
{
    switch (fn) {
    case KP_ACTIVATION_RELU:
        return fmaxf(x, 0);
    case KP_ACTIVATION_LEAKY_RELU:
        return x * stored<T>(x > 0 ? 1 : LEAK);
    case KP_ACTIVATION_EXP:
        return expf(x);
    case KP_ACTIVATION_SIGMOID:
        return logistic(x);
    case KP_ACTIVATION_SQUAREPLUS:
        return squareplus(x * SHARPNESS) / SHARPNESS;
    case KP_ACTIVATION_SOFTPLUS:
        return logf(expf(x * SHARPNESS) + 1) / SHARPNESS;
    case KP_ACTIVATION_TANH:
        return tanhf(x);
    case KP_ACTIVATION_SINE:
        return sinf(x);
    default:
        return x;
    }
}

template <typename T>
__device__ float slope_at_output(kp_activation_fn fn, float y)
{
    switch (fn) {
    case KP_ACTIVATION_RELU:
        return y > 0 ? 1 : 0;
    case KP_ACTIVATION_LEAKY_RELU:
        return y > 0 ? 1 : LEAK;
    case KP_ACTIVATION_EXP:
        return y;
    case KP_ACTIVATION_SIGMOID:
        return y * stored<T>(1 - y);
    case KP_ACTIVATION_SQUAREPLUS:
        return squareplus_slope(y * SHARPNESS);
    case KP_ACTIVATION_SOFTPLUS:
        return 1 - expf(-y * SHARPNESS);
    case KP_ACTIVATION_TANH:
        return fmaf(-y, y, 1);
    default:
        return 1;
    }
}

__device__ float slope_at(kp_activation_fn fn, float x)
{
    switch (fn) {
    case KP_ACTIVATION_EXP:
        return expf(x);
    case KP_ACTIVATION_SIGMOID:
        return slope_at_output<float>(fn, logistic(x));
    case KP_ACTIVATION_SQUAREPLUS:
        return squareplus_slope(squareplus(x * SHARPNESS));
    case KP_ACTIVATION_SOFTPLUS:
        return expf(x * SHARPNESS) / (expf(x * SHARPNESS) + 1);
    case KP_ACTIVATION_TANH:
        return slope_at_output<float>(fn, tanhf(x));
    case KP_ACTIVATION_SINE:
        return cosf(x);
    default:
        return slope_at_output<float>(fn, x);
    }
}

enum pass { FORWARD, BACKWARD, BACKWARD_OUTPUT };

template <pass Pass, typename T>
__global__ void activate(kp_activation_args args)
{
    const uint32_t i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= args.n)
        return;
    const float at = kp_widen(static_cast<const T *>(Pass == BACKWARD_OUTPUT ? args.y : args.x)[i]);
    if constexpr (Pass == FORWARD) {
        static_cast<T *>(args.y)[i] = kp_narrow<T>(value_at<T>(args.fn, at));
    } else {
        const float grad_y = kp_widen(static_cast<const T *>(args.grad_y)[i]);
        const float slope =
            Pass == BACKWARD ? slope_at(args.fn, at) : slope_at_output<T>(args.fn, at);
        static_cast<T *>(args.grad_x)[i] = kp_narrow<T>(grad_y * stored<T>(slope));
    }
}

__device__ float quartic(float u)
{
    const float bump = fmaxf(fmaf(-u, u, 1), 0);
    return 15.0F / 16 * bump * bump;
}

__device__ float quartic_cdf(float u)
{
    const float square = u * u;
    const float even = fmaf(1.0F / 5, square * square, fmaf(-2.0F / 3, square, 1));
    return fmaxf(0, fminf(1, fmaf(15.0F / 16 * u, even, 0.5F)));
}

__device__ float curve_at(const kp_curve_args &args, float x)
{
    constexpr auto MARGIN = static_cast<float>(KP_LOGIT_MARGIN);
    constexpr auto RATE = static_cast<float>(KP_CDF_APPROX_RATE);
    const float r = args.inv_radius;
    switch (args.fn) {
    case KP_CURVE_LOGISTIC:
        return logistic(x);
    case KP_CURVE_LOGIT:
        return -logf(1 / fminf(fmaxf(x, MARGIN), 1 - MARGIN) - 1);
    case KP_CURVE_SMOOTHSTEP:
        return x * x * (3 - 2 * x);
    case KP_CURVE_SMOOTHSTEP_DERIVATIVE:
        return 6 * x * (1 - x);
    case KP_CURVE_SMOOTHSTEP_2ND_DERIVATIVE:
        return fmaf(-12, x, 6);
    case KP_CURVE_GAUSSIAN_CDF:
        return normcdff(x * r);
    case KP_CURVE_GAUSSIAN_CDF_APPROX:
        return logistic(RATE * x * r);
    case KP_CURVE_GAUSSIAN_CDF_APPROX_DERIVATIVE:
        return x * (1 - x) * RATE * r;
    case KP_CURVE_GAUSSIAN_PDF:
        return r * rsqrtf(6.28318531F) * expf(-0.5F * (x * x * r * r));
    case KP_CURVE_GAUSSIAN_PDF_MAX_1:
        return expf(-0.5F * (x * x * r * r));
    case KP_CURVE_TENT:
        return fmaxf(1 - fabsf(x * r), 0);
    case KP_CURVE_TENT_CDF:
        return fmaxf(0, fminf(1, fmaf(x, r, 0.5F)));
    case KP_CURVE_QUARTIC:
        return quartic(x * r);
    case KP_CURVE_QUARTIC_CDF:
        return quartic_cdf(x * r);
    case KP_CURVE_QUARTIC_CDF_DERIV:
        return quartic(x * r) * r;
    default:
        return fmaf(1 - args.relative, x, -copysignf(args.absolute, x));
    }
}

__global__ void curve(kp_curve_args args)
{
    const uint32_t i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < args.n)
        args.y[i] = curve_at(args, args.x[i]);
}

template <typename T>
__global__ void softmax(const T *x, T *y, int64_t n, int64_t width)
{
    if (kp_thread_index() >= n)
        return;
    const int64_t first = kp_thread_index() * width;
    float total = 0;
    for (int64_t i = first; i < first + width; i++)
        total += expf(kp_widen(x[i]));
    const float factor = 1 / total;
    for (int64_t i = first; i < first + width; i++)
        y[i] = kp_narrow<T>(expf(kp_widen(x[i])) * factor);
}

template <typename Args>
const char *refuses(const Args *args, const kp_context *)
{
    return args->n > UINT32_MAX ? "its 32-bit count ends before 2^32 values" : nullptr;
}

template <pass Pass>
kp_status launch(const kp_activation_args *args, const kp_context *context)
{
    return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        return kp_launch(activate<Pass, typename decltype(type)::type>, kp_ceil_div(args->n, BLOCK),
                         BLOCK, 0, context, *args);
    });
}

kp_status launch_curve(const kp_curve_args *args, const kp_context *context)
{
    return kp_launch(curve, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, *args);
}

kp_status launch_softmax(const kp_softmax_args *args, const kp_context *context)
{
    return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        return kp_launch(softmax<T>, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context,
                         static_cast<const T *>(args->x), static_cast<T *>(args->y), args->n,
                         args->width);
    });
}

} // namespace

#define NAIVE(op, known, launcher)                                                                \
    KP_VARIANT(op, .name = "naive", .summary = "tiny-cuda-nn's textbook formulas", .tile = BLOCK, \
               .deterministic = true, .defects = known, .refuses = refuses, .launch = launcher,   \
               .baseline = true)

NAIVE(activation_forward, forward_defects, launch<FORWARD>);
NAIVE(activation_backward, backward_defects, launch<BACKWARD>);
NAIVE(activation_backward_output, backward_output_defects, launch<BACKWARD_OUTPUT>);
NAIVE(curve, curve_defects, launch_curve);
NAIVE(softmax, softmax_defects, launch_softmax);
