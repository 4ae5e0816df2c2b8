/* activation_forward/vector: a thread takes 16 bytes, with formulas that are right in the tails.
 * Idea:     loads and stores are vectorised. The function is a template argument, built from one
 *           base-2 exponential and one reciprocal, or a short polynomial, so that even 16-bit data
 *           is bound by memory.
 * Accepts:  any size. Pointers that are not aligned to 16 bytes go one value at a time.
 * Rounding: fp32 throughout, and one rounding to the storage type. Each function's error is given
 *           in variants/activation/common/elementary.h.
 * Weakness: the sine of a value past 65536 takes the math library's slow range reduction.
 */
#include "kernproof/device/map.h"
#include "variants/activation/vector/functions.h"

namespace
{

const kp_knob forward_knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

/* The first `grouped` values go N to a thread, and the rest one to a thread. */
template <typename Function, int N, typename T>
__global__ void forward(int64_t grouped, int64_t n, T *y, const T *x)
{
    const int64_t first = N * kp_thread_index();
    if (first < grouped) {
        const kp_pack<T, N> in = kp_load<N>(x + first);
        float out[N];
#pragma unroll
        for (int i = 0; i < N; i++)
            out[i] = Function::value(kp_widen(in.at[i]));
        kp_store(y + first, kp_narrow_pack<T, N>(out));
    }
    const int64_t single = grouped + kp_thread_index();
    if (single < n)
        y[single] = kp_narrow<T>(Function::value(kp_widen(x[single])));
}

kp_status launch_forward(const kp_activation_args *args, const kp_context *context)
{
    return with_activation<KP_ACTIVATION_SINE>(args, [&](auto function, auto element) {
        using T = decltype(element);
        constexpr int N = 16 / sizeof(T);
        const auto *x = static_cast<const T *>(args->x);
        auto *y = static_cast<T *>(args->y);
        const int block = context->knobs[0];
        const kp_map_grid grid = kp_map_grid_for<N>(args->n, block, x, y);
        return kp_launch(forward<decltype(function), N, T>, grid.blocks, block, 0, context,
                         grid.grouped, args->n, y, x);
    });
}

} // namespace

KP_VARIANT(activation_forward, .name = "vector", .summary = "16 bytes a thread, right in the tails",
           .improves_on = "naive", .tile = 2048, .deterministic = true, .knobs = forward_knobs,
           .launch = launch_forward);
