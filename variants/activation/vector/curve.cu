/* curve/vector: a thread takes four values, with formulas that are right in the tails.
 * Idea:     loads and stores are vectorised, and the curve is a template argument.
 * Accepts:  any size. Pointers that are not aligned to 16 bytes go one value at a time.
 * Rounding: fp32. Each function's error is given in variants/activation/common/elementary.h.
 * Weakness: none known; memory bandwidth is the limit.
 */
#include "kernproof/device/map.h"
#include "variants/activation/vector/curves.h"

namespace
{

const kp_knob curve_knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

template <int Fn>
__device__ __forceinline__ float curve_or_nan(float x, const kp_curve_args &args)
{
    const float y = curve_at<Fn>(x, args);
    return isnan(x) ? x : y;
}

/* The first `grouped` values go N to a thread, and the rest one to a thread. */
template <int Fn, int N>
__global__ void curve(kp_curve_args args, int64_t grouped, int64_t n, float *y, const float *x)
{
    const int64_t first = N * kp_thread_index();
    if (first < grouped) {
        kp_pack<float, N> values = kp_load<N>(x + first);
#pragma unroll
        for (float &value : values.at)
            value = curve_or_nan<Fn>(value, args);
        kp_store(y + first, values);
    }
    const int64_t single = grouped + kp_thread_index();
    if (single < n)
        y[single] = curve_or_nan<Fn>(x[single], args);
}

kp_status launch_curve(const kp_curve_args *args, const kp_context *context)
{
    constexpr int N = 4;
    const int block = context->knobs[0];
    const kp_map_grid grid = kp_map_grid_for<N>(args->n, block, args->x, args->y);
    return kp_with_int_up_to<KP_CURVE_WEIGHT_DECAY>(args->fn, [&](auto fn) {
        return kp_launch(curve<decltype(fn)::value, N>, grid.blocks, block, 0, context, *args,
                         grid.grouped, args->n, args->y, args->x);
    });
}

} // namespace

KP_VARIANT(curve, .name = "vector", .summary = "16 bytes a thread, right in the tails",
           .improves_on = "naive", .tile = 2048, .deterministic = true, .knobs = curve_knobs,
           .launch = launch_curve);
