/* collocate/naive: CP2K's GPU algorithm.
 * Idea:     a block of 64 threads takes a task and expands it as a polynomial. Each grid point
 *           costs an exponential, the whole polynomial and an atomic add.
 * Accepts:  polynomials up to degree 18, derivatives included: the source's tables end there.
 * Rounding: adds in any order.
 * Weakness: nothing is shared between points.
 */
#include "variants/grid/naive/points.h"

namespace
{

__device__ double polynomial_at(const double *cxyz, int end, const double d[3])
{
    double sum = 0;
    each_spelt_out<0, SPELT_OUT>(end, d, [&](int i, double term) { sum += cxyz[i] * term; });
    for (int i = SPELT_OUT; i < end; i++)
        sum += cxyz[i] * monomial(TABLES.triples[i], d);
    return sum;
}

__global__ void to_grid(const __grid_constant__ kp_grid_args args, double *workspace)
{
    each_task(args, workspace, [&](int64_t t, const expansion &x, double *cab, double *cxyz) {
        block_to_cab(args.func, x, args.pab + args.offsets[t], cab);
        cab_to_cxyz(x, cab, args.tasks[t].rscale, cxyz);
        each_point(args.frame, kp_grid_box_of(&args.frame, &args.tasks[t]),
                   [&](int index, const double d[3], double gaussian) {
                       atomicAdd(&args.grid[index],
                                 gaussian * polynomial_at(cxyz, kp_grid_triples(x.degree), d));
                   });
    });
}

kp_status collocate(const kp_grid_args *args, const kp_context *context)
{
    KP_TRY(kp_zero(args->grid, sizeof(double) * kp_grid_size(&args->frame), context));
    return launch<to_grid>(args, context);
}

} // namespace

KP_VARIANT(collocate, .name = "naive",
           .summary = "CP2K: a block a task, an exponential and an atomic add a point",
           .refuses = refuses, .workspace = workspace, .launch = collocate, .baseline = true);
