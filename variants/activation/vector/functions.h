/* The table of activations, in forms that neither cancel nor overflow. Each has its `value` and its
 * `slope` at x, and its `slope_at_output`. T is the storage type. */
#ifndef VARIANTS_ACTIVATION_VECTOR_FUNCTIONS_H
#define VARIANTS_ACTIVATION_VECTOR_FUNCTIONS_H

#include "kernels/activation/activation.h"
#include "variants/activation/common/elementary.h"

namespace
{

constexpr int SHARPNESS = KP_ACTIVATION_SHARPNESS;

template <int Fn, typename T>
struct activation;

#define KP_ACTIVATION(fn, value_of_x, slope_of_x, slope_of_y)                             \
    template <typename T>                                                                 \
    struct activation<fn, T> {                                                            \
        __device__ __forceinline__ static float value(float x)                            \
        {                                                                                 \
            return value_of_x;                                                            \
        }                                                                                 \
        __device__ __forceinline__ static float slope([[maybe_unused]] float x)           \
        {                                                                                 \
            return slope_of_x;                                                            \
        }                                                                                 \
        __device__ __forceinline__ static float slope_at_output([[maybe_unused]] float y) \
        {                                                                                 \
            return slope_of_y;                                                            \
        }                                                                                 \
    }

/* Squareplus is (x + h) / 2, with h = hypot(x, KNEE). It lies KNEE^2 / 2 / (|x| + h) above ReLU. */
constexpr float KNEE_SQUARED = 4.0F / (SHARPNESS * SHARPNESS);

__device__ __forceinline__ float squareplus(float x)
{
    const float bounded = fminf(fabsf(x), 1e18F);
    const float h = fmaxf(kp_fast_sqrt(fmaf(bounded, bounded, KNEE_SQUARED)), fabsf(x));
    return fmaf(KNEE_SQUARED / 2, kp_fast_reciprocal(fabsf(x) + h), fmaxf(x, 0));
}

/* Where the square overflows, the tail has underflowed. */
__device__ __forceinline__ float squareplus_slope(float x)
{
    const float h = kp_fast_sqrt(fmaf(x, x, KNEE_SQUARED));
    const float tail = KNEE_SQUARED / 2 * kp_fast_reciprocal((fabsf(x) + h) * h);
    return x > 0 ? 1 - tail : tail;
}

__device__ __forceinline__ float squareplus_slope_at_output(float y)
{
    const float square = y * y;
    return square > 1e30F ? 1 : square * kp_fast_reciprocal(square + KNEE_SQUARED / 4);
}

template <typename T>
__device__ __forceinline__ float softplus(float x)
{
    const float power = exponential<T, -SHARPNESS>(fabsf(x));
    return fmaf(power * (1.0F / SHARPNESS), log1p_ratio(power), fmaxf(x, 0));
}

template <typename T>
__device__ __forceinline__ float softplus_slope_at_output(float y)
{
    const float z = SHARPNESS * y;
    const float inner = z * expm1_ratio(-z);
    const float outer = 1 - exponential<T, -SHARPNESS>(y);
    return fabsf(z) < 0.5F ? inner : outer;
}

constexpr auto LEAK = static_cast<float>(KP_LEAKY_SLOPE);

// clang-format off
/*            function                  value                     slope                             slope at output */
KP_ACTIVATION(KP_ACTIVATION_RELU,       x < 0 ? 0 : x,            x > 0 ? 1.0F : 0.0F,              slope(y));
KP_ACTIVATION(KP_ACTIVATION_NONE,       x,                        1,                                1);
KP_ACTIVATION(KP_ACTIVATION_LEAKY_RELU, fmaxf(x, LEAK * x),       x > 0 ? 1 : LEAK,                 slope(y));
KP_ACTIVATION(KP_ACTIVATION_EXP,        exponential<T>(x),        value(x),                         y);
KP_ACTIVATION(KP_ACTIVATION_SIGMOID,    logistic<T>(x),           logistic_slope<T>(x),             y * (1 - y));
KP_ACTIVATION(KP_ACTIVATION_SQUAREPLUS, squareplus(x),            squareplus_slope(x),              squareplus_slope_at_output(y));
KP_ACTIVATION(KP_ACTIVATION_SOFTPLUS,   softplus<T>(x),           (logistic<T, SHARPNESS>(x)),      softplus_slope_at_output<T>(y));
KP_ACTIVATION(KP_ACTIVATION_TANH,       hyperbolic_tangent(x),    (4 * logistic_slope<T, 2>(x)),    fmaf(-y, y, 1));
KP_ACTIVATION(KP_ACTIVATION_SINE,       (sine<T, false>(x)),      (sine<T, true>(x)),               NAN);
// clang-format on
#undef KP_ACTIVATION

/* Calls body(activation<fn, T>{}, T{}), for the functions up to `Last`. */
template <kp_activation_fn Last, typename Body>
kp_status with_activation(const kp_activation_args *args, Body body)
{
    return kp_with_int_up_to<Last>(args->fn, [&](auto fn) {
        return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
            using T = typename decltype(type)::type;
            return body(activation<decltype(fn)::value, T>{}, T{});
        });
    });
}

} // namespace

#endif
