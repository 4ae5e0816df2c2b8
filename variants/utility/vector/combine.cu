/* combine/vector: a thread takes 16 bytes of each tensor.
 * Idea:     loads and stores are vectorised, and the function is a template argument.
 * Accepts:  any size. Pointers that are not aligned to 16 bytes go one value at a time.
 * Rounding: one fp32 operation and the rounding to storage.
 * Weakness: none known; memory bandwidth is the limit.
 */
#include "kernproof/device/map.h"
#include "variants/utility/common/values.h"

namespace
{

const kp_knob combine_knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

/* The first `grouped` values go N to a thread, and the rest one to a thread. There are one or two
 * inputs, and y may be one of them. */
template <int N, typename Function, typename T, typename... In>
__global__ void combine(Function function, int64_t grouped, int64_t n, T *y, const In *...in)
{
    const kp_each_value<T, Function> on_packs = {function};
    const int64_t first = N * kp_thread_index();
    if (first < grouped)
        kp_store(y + first, on_packs(kp_load<N>(in + first)...));
    const int64_t single = grouped + kp_thread_index();
    if (single < n)
        y[single] = kp_narrow<T>(function(kp_widen(in[single])...));
}

template <typename Function, typename T, typename... In>
kp_status combine_into(const kp_context *context, int64_t n, Function function, T *y,
                       const In *...in)
{
    constexpr int N = 16 / sizeof(T);
    const int block = context->knobs[0];
    const kp_map_grid grid = kp_map_grid_for<N>(n, block, y, in...);
    return kp_launch(combine<N, Function, T, In...>, grid.blocks, block, 0, context, function,
                     grid.grouped, n, y, in...);
}

kp_status launch_combine(const kp_combine_args *args, const kp_context *context)
{
    return combine_by(args, [&](auto... all) { return combine_into(context, args->n, all...); });
}

} // namespace

KP_VARIANT(combine, .name = "vector", .summary = "16-byte accesses", .improves_on = "naive",
           .tile = 1024, .deterministic = true, .knobs = combine_knobs, .launch = launch_combine);
