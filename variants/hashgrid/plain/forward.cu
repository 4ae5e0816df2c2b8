/* hashgrid_forward/plain: a thread takes one level of one point, a feature at a time.
 * Idea:     the definition, with none of `naive`'s defects: the file to start a variant from.
 * Accepts:  everything.
 * Rounding: fp32 throughout, and one rounding to storage.
 * Weakness: each feature of each corner is a load of its own.
 */
#include "variants/hashgrid/plain/corners.h"

namespace
{

constexpr int BLOCK = 256;

template <int D>
__global__ void interpolate(const __grid_constant__ grid_args args)
{
    const int64_t i = kp_thread_index();
    const int l = blockIdx.y;
    if (i >= args.n)
        return;
    const cell<D> c(args, l, load_point<D>(args.positions, i));
    for (int feature = 0; feature < args.features; feature++) {
        features<1> corners[1 << D];
        load_corners(args, l, c, feature, corners);
        features<1> sum = {};
#pragma unroll
        for (int k = 0; k < 1 << D; k++)
            add_scaled(sum, corners[k], c.weight(k));
        encoded_span(args, i, l, feature).store(args.encoded, sum);
    }
}

kp_status launch(const grid_args *args, const kp_context *context)
{
    const kp_extent grid(kp_ceil_div(args->n, BLOCK), args->levels);
    return kp_with_int<2, 3, 4>(args->dims, [&](auto dims) {
        return kp_launch(interpolate<dims.value>, grid, BLOCK, 0, context, *args);
    });
}

} // namespace

KP_VARIANT(hashgrid_forward, .name = "plain", .summary = "a thread a point and level, in fp32",
           .tile = BLOCK, .deterministic = true, .launch = launch);
