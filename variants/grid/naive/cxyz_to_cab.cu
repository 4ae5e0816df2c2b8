/* cxyz_to_cab/naive: CP2K's GPU algorithm.
 * Idea:     a block of 64 threads takes a task, and each output sums the product of three axes'
 *           tables over all inputs.
 * Accepts:  polynomials up to degree 18, derivatives included: the source's tables end there.
 * Rounding: sums in a fixed order.
 * Weakness: the work grows as the ninth power of the momentum.
 */
#include "variants/grid/naive/blocks.h"

namespace
{

__global__ void to_cab(const __grid_constant__ kp_grid_args args, double *workspace)
{
    each_task(args, workspace, [&](int64_t t, const expansion &x, double *cab, double *) {
        cxyz_to_cab(x, args.cxyz + args.cxyz_offsets[t], cab);
        cab_to_block(args.func, x, cab, args.cab + args.offsets[t]);
    });
}

} // namespace

KP_VARIANT(cxyz_to_cab, .name = "naive", .summary = "CP2K: a block a task, the full triple product",
           .deterministic = true, .refuses = refuses, .workspace = workspace,
           .launch = launch<to_cab>, .baseline = true);
