/* cast/vector: a thread converts four values.
 * Idea:     the floats are one 16-byte access, and 16-bit values are rounded two to an instruction.
 * Accepts:  any size. Pointers that are not aligned to four values go one value at a time.
 * Rounding: to nearest, ties to even.
 * Weakness: none known; memory bandwidth is the limit.
 */
#include "kernproof/device/map.h"
#include "variants/utility/common/values.h"

namespace
{

const kp_knob cast_knobs[] = {KP_KNOB("block", 256, 128, 512), KP_END};

/* The first `grouped` values go N to a thread, and the rest one to a thread. */
template <int N, typename Out, typename In>
__global__ void cast(int64_t grouped, int64_t n, Out *y, const In *x)
{
    const int64_t first = N * kp_thread_index();
    if (first < grouped) {
        const kp_pack<In, N> in = kp_load<N>(x + first);
        float out[N];
#pragma unroll
        for (int i = 0; i < N; i++)
            out[i] = kp_widen(in.at[i]);
        kp_store(y + first, kp_narrow_pack<Out, N>(out));
    }
    const int64_t single = grouped + kp_thread_index();
    if (single < n)
        y[single] = kp_narrow<Out>(kp_widen(x[single]));
}

template <typename Out, typename In>
kp_status cast_to(Out *y, const In *x, int64_t n, const kp_context *context)
{
    constexpr int N = 4;
    const int block = context->knobs[0];
    const kp_map_grid grid = kp_map_grid_for<N>(n, block, x, y);
    return kp_launch(cast<N, Out, In>, grid.blocks, block, 0, context, grid.grouped, n, y, x);
}

kp_status launch_cast(const kp_cast_args *args, const kp_context *context)
{
    return cast_by(args,
                   [&](unchanged, auto *y, auto *x) { return cast_to(y, x, args->n, context); });
}

} // namespace

KP_VARIANT(cast, .name = "vector", .summary = "16-byte accesses", .improves_on = "naive",
           .tile = 1024, .deterministic = true, .knobs = cast_knobs, .launch = launch_cast);
