/* hashgrid_double_backward/plain: a thread takes every level of one point, a feature at a time.
 * Idea:     the three first-order passes in one, with each weight differentiated once more, along
 *           grad_grad_positions. It has none of `naive`'s defects: the file to start a variant
 * from. Accepts:  everything. In 16 bits, the table's sums take a workspace of 4 bytes a value.
 * Rounding: fp32 throughout, and one rounding to storage. The table's sums are in no fixed order.
 * Weakness: each feature of each corner is a load and an atomic of its own.
 */
#include "variants/hashgrid/common/sums.h"
#include "variants/hashgrid/plain/corners.h"

namespace
{

constexpr int BLOCK = 256;

template <int D>
__global__ void second_order(const __grid_constant__ grid_args args, float *sums)
{
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    const point<D> x = load_point<D>(args.positions, i);
    const point<D> direction = load_point<D>(args.grad_grad_positions, i);
    float gradient[D] = {};
    for (int l = 0; l < args.levels; l++) {
        const cell<D> c(args, l, x);
        uint32_t vector_ids[1 << D];
        find_vectors(args, l, c, true, 1, vector_ids);
        float *level_sums = sums + size_t{args.level[l].offset} * args.features;
        for (int feature = 0; feature < args.features; feature++) {
            const encoded_span span(args, i, l, feature);
            const features<1> g = span.load<1>(args.grad_encoded);
            features<1> corners[1 << D];
            load_corners(args, l, c, feature, corners);
            features<1> encoded = {};
#pragma unroll
            for (int k = 0; k < 1 << D; k++) {
                const float weight = c.weight_along(direction, k);
                add_scaled(encoded, corners[k], weight);
                add_to_vector(level_sums + feature, vector_ids[k], scaled(g, weight));
            }
            span.store(args.grad_grad_encoded, encoded);
#pragma unroll
            for (int d = 0; d < D; d++) {
                features<1> slope = {};
#pragma unroll
                for (int k = 0; k < 1 << D; k++)
                    add_scaled(slope, corners[k], c.weight_along(direction, k, d));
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
    return with_fp32_sums(*args, context, [&](float *sums) {
        return kp_with_int<2, 3, 4>(args->dims, [&](auto dims) {
            return kp_launch(second_order<dims.value>, kp_ceil_div(args->n, BLOCK), BLOCK, 0,
                             context, *args, sums);
        });
    });
}

} // namespace

KP_VARIANT(hashgrid_double_backward, .name = "plain", .summary = "a thread a point, in one pass",
           .tile = BLOCK, .workspace = sums_workspace, .launch = launch);
