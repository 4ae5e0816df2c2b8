/* activation_backward_output/vector: a thread takes 16 bytes of y and of the gradient.
 * Idea:     loads and stores are vectorised. The function is a template argument, and its slope is
 *           written so that it does not cancel for a small y.
 * Accepts:  any size. Pointers that are not aligned to 16 bytes go one value at a time.
 * Rounding: fp32 throughout, and one rounding to the storage type. Each function's error is given
 *           in variants/activation/common/elementary.h.
 * Weakness: none known; memory bandwidth is the limit.
 */
#include "kernproof/device/map.h"
#include "variants/activation/vector/functions.h"

namespace
{

const kp_knob backward_output_knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

/* The first `grouped` values go N to a thread, and the rest one to a thread. */
template <typename Function, int N, typename T>
__global__ void backward_output(int64_t grouped, int64_t n, T *grad_x, const T *y, const T *grad_y)
{
    const int64_t first = N * kp_thread_index();
    if (first < grouped) {
        const kp_pack<T, N> in = kp_load<N>(y + first);
        const kp_pack<T, N> grad = kp_load<N>(grad_y + first);
        float out[N];
#pragma unroll
        for (int i = 0; i < N; i++)
            out[i] = kp_widen(grad.at[i]) * Function::slope_at_output(kp_widen(in.at[i]));
        kp_store(grad_x + first, kp_narrow_pack<T, N>(out));
    }
    const int64_t single = grouped + kp_thread_index();
    if (single < n) {
        const float in = kp_widen(y[single]);
        const float grad = kp_widen(grad_y[single]);
        grad_x[single] = kp_narrow<T>(grad * Function::slope_at_output(in));
    }
}

kp_status launch_backward_output(const kp_activation_args *args, const kp_context *context)
{
    return with_activation<KP_ACTIVATION_TANH>(args, [&](auto function, auto element) {
        using T = decltype(element);
        constexpr int N = 16 / sizeof(T);
        const auto *y = static_cast<const T *>(args->y);
        const auto *grad_y = static_cast<const T *>(args->grad_y);
        auto *grad_x = static_cast<T *>(args->grad_x);
        const int block = context->knobs[0];
        const kp_map_grid grid = kp_map_grid_for<N>(args->n, block, y, grad_y, grad_x);
        return kp_launch(backward_output<decltype(function), N, T>, grid.blocks, block, 0, context,
                         grid.grouped, args->n, grad_x, y, grad_y);
    });
}

} // namespace

KP_VARIANT(activation_backward_output, .name = "vector",
           .summary = "16 bytes a thread, right in the tails", .improves_on = "naive", .tile = 2048,
           .deterministic = true, .knobs = backward_output_knobs, .launch = launch_backward_output);
