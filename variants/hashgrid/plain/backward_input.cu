/* hashgrid_backward_input/plain: a thread takes every level of one point, a feature at a time.
 * Idea:     the definition, with none of `naive`'s defects: the file to start a variant from.
 * Accepts:  everything.
 * Rounding: fp32 throughout, in a fixed order.
 * Weakness: each feature of each corner is a load of its own, and all levels compete for L2.
 */
#include "variants/hashgrid/plain/corners.h"

namespace
{

constexpr int BLOCK = 256;

template <int D>
__global__ void to_positions(const __grid_constant__ grid_args args)
{
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    const point<D> x = load_point<D>(args.positions, i);
    float gradient[D] = {};
    for (int l = 0; l < args.levels; l++) {
        const cell<D> c(args, l, x);
        for (int feature = 0; feature < args.features; feature++) {
            const features<1> g = encoded_span(args, i, l, feature).load<1>(args.grad_encoded);
            features<1> corners[1 << D];
            load_corners(args, l, c, feature, corners);
#pragma unroll
            for (int d = 0; d < D; d++) {
                features<1> slope = {};
#pragma unroll
                for (int k = 0; k < 1 << D; k++)
                    add_scaled(slope, corners[k], c.weight(k, d));
                gradient[d] += dot(g, slope);
            }
        }
    }
#pragma unroll
    for (int d = 0; d < D; d++)
        args.grad_positions[i * D + d] = gradient[d];
}

kp_status launch(const grid_args *args, const kp_context *context)
{
    return kp_with_int<2, 3, 4>(args->dims, [&](auto dims) {
        return kp_launch(to_positions<dims.value>, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context,
                         *args);
    });
}

} // namespace

KP_VARIANT(hashgrid_backward_input, .name = "plain", .summary = "a thread a point", .tile = BLOCK,
           .deterministic = true, .launch = launch);
