/* hashgrid_backward/plain: a thread adds one level of one point, a feature at a time.
 * Idea:     the definition, with none of `naive`'s defects: the file to start a variant from.
 * Accepts:  everything. In 16 bits, the sums take a workspace of 4 bytes a value.
 * Rounding: fp32 throughout, and one rounding to storage. Sums are in no fixed order.
 * Weakness: each feature of each corner is an atomic of its own.
 */
#include "variants/hashgrid/common/cell.h"
#include "variants/hashgrid/common/sums.h"

namespace
{

constexpr int BLOCK = 256;

template <int D>
__global__ void scatter(const __grid_constant__ grid_args args, float *sums)
{
    const int64_t i = kp_thread_index();
    const int l = blockIdx.y;
    if (i >= args.n)
        return;
    const cell<D> c(args, l, load_point<D>(args.positions, i));
    uint32_t corners[1 << D];
    find_vectors(args, l, c, true, 1, corners);
    float *level_sums = sums + size_t{args.level[l].offset} * args.features;
    for (int feature = 0; feature < args.features; feature++) {
        const features<1> g = encoded_span(args, i, l, feature).load<1>(args.grad_encoded);
#pragma unroll
        for (int k = 0; k < 1 << D; k++)
            add_to_vector(level_sums + feature, corners[k], scaled(g, c.weight(k)));
    }
}

kp_status launch(const grid_args *args, const kp_context *context)
{
    const kp_extent grid(kp_ceil_div(args->n, BLOCK), args->levels);
    return with_fp32_sums(*args, context, [&](float *sums) {
        return kp_with_int<2, 3, 4>(args->dims, [&](auto dims) {
            return kp_launch(scatter<dims.value>, grid, BLOCK, 0, context, *args, sums);
        });
    });
}

} // namespace

KP_VARIANT(hashgrid_backward, .name = "plain", .summary = "an fp32 atomic a corner and feature",
           .tile = BLOCK, .workspace = sums_workspace, .launch = launch);
