/* integrate/naive: CP2K's GPU algorithm.
 * Idea:     a block of 64 threads takes a task. It sums ten moments in each pass over the points,
 *           at an exponential a point, and turns the moments into integrals of the pairs.
 * Accepts:  polynomials up to degree 18, derivatives included: the source's tables end there.
 * Rounding: sums in a fixed order.
 * Weakness: nothing is shared between points, or between passes.
 */
#include "variants/grid/naive/points.h"

namespace
{

/* Adds `weight` times the monomials from position `first` on, which is a multiple of BATCH. */
template <int First = 0>
__device__ void add_monomials(double (&sums)[BATCH], int first, int end, const double d[3],
                              double weight)
{
    if constexpr (First < SPELT_OUT) {
        if (first == First)
            each_spelt_out<First, First + BATCH>(
                end, d, [&](int i, double term) { sums[i - First] += weight * term; });
        else
            add_monomials<First + BATCH>(sums, first, end, d, weight);
    } else {
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (first + i < end)
                sums[i] += weight * monomial(TABLES.triples[first + i], d);
    }
}

/* Sums each thread's values over the block, into totals[0] to totals[count - 1]. */
__device__ void sum_over_block(const double (&values)[BATCH], int count, double *totals)
{
    KP_SHARED(parts, double[BATCH][THREADS + 1]);
#pragma unroll
    for (int i = 0; i < BATCH; i++)
        parts[i][thread_rank()] = values[i];
    __syncthreads();
    if (thread_rank() < count) {
        double sum = 0;
        for (int thread = 0; thread < THREADS; thread++)
            sum += parts[thread_rank()][thread];
        totals[thread_rank()] = sum;
    }
    __syncthreads();
}

__device__ void sum_moments(const kp_grid_args &args, int64_t t, int degree, double *cxyz)
{
    const kp_grid_box box = kp_grid_box_of(&args.frame, &args.tasks[t]);
    for (int first = 0; first < kp_grid_triples(degree); first += BATCH) {
        const int count = min(BATCH, kp_grid_triples(degree) - first);
        double sums[BATCH] = {};
        each_point(args.frame, box, [&](int index, const double d[3], double gaussian) {
            add_monomials(sums, first, first + count, d, args.grid[index] * gaussian);
        });
        sum_over_block(sums, count, cxyz + first);
    }
}

/* Adds one product's share. Moving a centre is moving r the other way, and r - A raises a power. */
__device__ void add_derivatives(const expansion &x, const double *cab, const triple &a,
                                const triple &b, double weight, double *forces, double *virial)
{
#pragma unroll 1
    for (int side = 0; side < 2; side++)
#pragma unroll 1
        for (int j = 0; j < 3; j++)
            each_slope(side ? b : a, j, x.pair.zeta[side], [&](const triple &slope, double factor) {
                const auto term = [&](const triple &own) {
                    return -weight * factor *
                           cab[(side ? own : b).position() * x.side(0) +
                               (side ? a : own).position()];
                };
                forces[3 * side + j] += term(slope);
                for (int i = 0; i < 3; i++)
                    virial[3 * i + j] += term(slope.moved(i, 1));
            });
}

__device__ void sum_derivatives(const kp_grid_args &args, int64_t t, const expansion &x,
                                const double *cab, double *virials)
{
    const double *pab = args.pab + args.offsets[t];
    double forces[BATCH] = {};
    double virial[BATCH] = {};
    each_pair(x.pair, [&](const triple &a, const triple &b, int position, bool active) {
        if (active)
            each_term(args.func, x.pair, a, b, [&](const triple &u, const triple &v, double by) {
                add_derivatives(x, cab, u, v, by * pab[position], forces, virial);
            });
    });
    sum_over_block(forces, 6, args.forces + 6 * t);
    sum_over_block(virial, VIRIAL_SIZE, virials + VIRIAL_SIZE * t);
}

/* The tasks' virials lie after the blocks' pair matrices. */
__global__ void from_grid(const __grid_constant__ kp_grid_args args, double *workspace)
{
    each_task(args, workspace, [&](int64_t t, const expansion &x, double *cab, double *cxyz) {
        sum_moments(args, t, x.degree, cxyz);
        cxyz_to_cab(x, cxyz, cab);
        cab_to_block(args.func, x, cab, args.hab + args.offsets[t]);
        if (args.with_forces)
            sum_derivatives(args, t, x, cab, workspace + gridDim.x * cab_size(args));
    });
}

kp_status integrate(const kp_grid_args *args, const kp_context *context)
{
    KP_TRY(launch<from_grid>(args, context));
    const auto *cabs = static_cast<const double *>(context->workspace);
    return args->with_forces
               ? sum_virials(args, cabs + block_count(args) * cab_size(*args), context)
               : KP_OK;
}

} // namespace

KP_VARIANT(integrate, .name = "naive",
           .summary = "CP2K: a block a task, an exponential a point for every ten moments",
           .deterministic = true, .refuses = refuses, .workspace = workspace, .launch = integrate,
           .baseline = true);
