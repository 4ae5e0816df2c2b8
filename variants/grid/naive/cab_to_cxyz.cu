/* cab_to_cxyz/naive: CP2K's GPU algorithm.
 * Idea:     a block of 64 threads takes a task, and each output sums the product of three axes'
 *           tables over all inputs.
 * Accepts:  polynomials up to degree 18, derivatives included: the source's tables end there.
 * Rounding: under func 200, adds in any order.
 * Weakness: the work grows as the ninth power of the momentum.
 */
#include "variants/grid/naive/blocks.h"

namespace
{

__global__ void to_cxyz(const __grid_constant__ kp_grid_args args, double *workspace)
{
    each_task(args, workspace, [&](int64_t t, const expansion &x, double *cab, double *) {
        block_to_cab(args.func, x, args.cab + args.offsets[t], cab);
        cab_to_cxyz(x, cab, args.tasks[t].rscale, args.cxyz + args.cxyz_offsets[t]);
    });
}

} // namespace

KP_VARIANT(cab_to_cxyz, .name = "naive", .summary = "CP2K: a block a task, the full triple product",
           .refuses = refuses, .workspace = workspace, .launch = launch<to_cxyz>, .baseline = true);
