/* activation/vector: a thread takes 16 bytes of each tensor, in forms that are right in the tails.
 * Idea:     the function is a template argument, and each is written around one base-2
 *           exponential and one reciprocal, or a short polynomial, so that 16-bit data too
 *           waits on memory.
 * Accepts:  any size. Pointers that are not aligned to 16 bytes go one value at a time.
 * Rounding: fp32 throughout, and one rounding to the storage type.
 * variants/activation/common/elementary.h gives each function's error. Weakness: the sine of a
 * value past 65536 takes the library's slow reduction.
 */
#include "kernproof/device/map.h"
#include "variants/activation/vector/curves.h"
#include "variants/activation/vector/functions.h"

#include <utility>

namespace
{

const kp_knob knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

enum pass { FORWARD, BACKWARD, BACKWARD_OUTPUT };

template <pass Pass, int Fn, typename T>
struct activate {
    __device__ __forceinline__ float operator()(float x) const
    {
        return activation<Fn, T>::value(x);
    }

    __device__ __forceinline__ float operator()(float at, float grad_y) const
    {
        if constexpr (Pass == BACKWARD)
            return grad_y * activation<Fn, T>::slope(at);
        else
            return grad_y * activation<Fn, T>::slope_at_output(at);
    }
};

template <int Fn>
struct trace {
    kp_curve_args args;

    __device__ __forceinline__ float operator()(float x) const
    {
        const float y = curve_at<Fn>(x, args);
        return isnan(x) ? x : y;
    }
};

template <int... Fns, typename Body>
kp_status with_function(std::integer_sequence<int, Fns...>, int fn, Body body)
{
    return kp_with_int<Fns...>(fn, body);
}

template <pass Pass, int Fn, typename T>
kp_status stream(const kp_activation_args *args, const kp_context *context)
{
    const activate<Pass, Fn, T> function;
    const T *at = static_cast<const T *>(Pass == BACKWARD_OUTPUT ? args->y : args->x);
    if constexpr (Pass == FORWARD)
        return kp_map_values(context, context->knobs[0], args->n, function,
                             static_cast<T *>(args->y), at);
    else
        return kp_map_values(context, context->knobs[0], args->n, function,
                             static_cast<T *>(args->grad_x), at,
                             static_cast<const T *>(args->grad_y));
}

template <pass Pass>
kp_status launch(const kp_activation_args *args, const kp_context *context)
{
    constexpr int COUNT = Pass == BACKWARD_OUTPUT ? KP_ACTIVATION_SINE : KP_ACTIVATION_SINE + 1;
    return with_function(std::make_integer_sequence<int, COUNT>{}, args->fn, [&](auto fn) {
        return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
            return stream<Pass, decltype(fn)::value, typename decltype(type)::type>(args, context);
        });
    });
}

kp_status launch_curve(const kp_curve_args *args, const kp_context *context)
{
    const auto curves = std::make_integer_sequence<int, KP_CURVE_WEIGHT_DECAY + 1>{};
    return with_function(curves, args->fn, [&](auto fn) {
        return kp_map_values(context, context->knobs[0], args->n, trace<decltype(fn)::value>{*args},
                             args->y, args->x);
    });
}

} // namespace

#define VECTOR(op, launcher)                                                                \
    KP_VARIANT(op, .name = "vector", .summary = "16 bytes a thread, right in the tails",    \
               .improves_on = "naive", .tile = 2048, .deterministic = true, .knobs = knobs, \
               .launch = launcher)

VECTOR(activation_forward, launch<FORWARD>);
VECTOR(activation_backward, launch<BACKWARD>);
VECTOR(activation_backward_output, launch<BACKWARD_OUTPUT>);
VECTOR(curve, launch_curve);
