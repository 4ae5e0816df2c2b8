/* activation_backward/vector: a thread takes 16 bytes of x and of the gradient.
 * Idea:     loads and stores are vectorised. The function is a template argument, built from one
 *           base-2 exponential and one reciprocal, or a short polynomial, so that even 16-bit data
 *           is bound by memory.
 * Accepts:  any size. Pointers that are not aligned to 16 bytes go one value at a time.
 * Rounding: fp32 throughout, and one rounding to the storage type. Each function's error is given
 *           in variants/activation/common/elementary.h.
 * Weakness: the cosine of a value past 65536 takes the math library's slow range reduction.
 */
#include "kernproof/device/map.h"
#include "variants/activation/vector/functions.h"

namespace
{

const kp_knob backward_knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

/* The first `grouped` values go N to a thread, and the rest one to a thread. */
template <typename Function, int N, typename T>
__global__ void backward(int64_t grouped, int64_t n, T *grad_x, const T *x, const T *grad_y)
{
    const int64_t first = N * kp_thread_index();
    if (first < grouped) {
        const kp_pack<T, N> in = kp_load<N>(x + first);
        const kp_pack<T, N> grad = kp_load<N>(grad_y + first);
        float out[N];
#pragma unroll
        for (int i = 0; i < N; i++)
            out[i] = kp_widen(grad.at[i]) * Function::slope(kp_widen(in.at[i]));
        kp_store(grad_x + first, kp_narrow_pack<T, N>(out));
    }
    const int64_t single = grouped + kp_thread_index();
    if (single < n) {
        const float in = kp_widen(x[single]);
        const float grad = kp_widen(grad_y[single]);
        grad_x[single] = kp_narrow<T>(grad * Function::slope(in));
    }
}

kp_status launch_backward(const kp_activation_args *args, const kp_context *context)
{
    return with_activation<KP_ACTIVATION_SINE>(args, [&](auto function, auto element) {
        using T = decltype(element);
        constexpr int N = 16 / sizeof(T);
        const auto *x = static_cast<const T *>(args->x);
        const auto *grad_y = static_cast<const T *>(args->grad_y);
        auto *grad_x = static_cast<T *>(args->grad_x);
        const int block = context->knobs[0];
        const kp_map_grid grid = kp_map_grid_for<N>(args->n, block, x, grad_y, grad_x);
        return kp_launch(backward<decltype(function), N, T>, grid.blocks, block, 0, context,
                         grid.grouped, args->n, grad_x, x, grad_y);
    });
}

} // namespace

KP_VARIANT(activation_backward, .name = "vector",
           .summary = "16 bytes a thread, right in the tails", .improves_on = "naive", .tile = 2048,
           .deterministic = true, .knobs = backward_knobs, .launch = launch_backward);
