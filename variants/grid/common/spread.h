/* The parts of collocate that do not depend on where the sums are kept. */
#ifndef VARIANTS_GRID_COMMON_SPREAD_H
#define VARIANTS_GRID_COMMON_SPREAD_H

#include "variants/grid/common/batch.h"

namespace
{

/* The visitor of a walk that adds a polynomial times its Gaussian to `sums`, by Horner's rule. */
template <int Group>
struct spreader : degrees<Group> {
    using degrees<Group>::degree;
    static constexpr int TOP = degrees<Group>::TOP;
    static constexpr int UNROLL = degrees<Group>::UNROLL;
    const double *polynomial;
    double *sums;
    double by_yz[triangle(TOP + 1)]; /* the power (y, z) is at triangle(y + z) + z */

    __device__ spreader(const task_list &list, const placed_task &task, double *target)
        : degrees<Group>(task.degree), polynomial(list.polynomials + task.start), sums(target)
    {
    }

    /* Every loop has fixed bounds, or it would not unroll. */
    __device__ void begin(const axis_point &x)
    {
#pragma unroll UNROLL
        for (int row = 0; row <= degree(); row++)
#pragma unroll UNROLL
            for (int z = 0; z <= degree(); z++)
                if (z <= row)
                    by_yz[triangle(row) + z] = contract_x(row, triangle(row) + z, x.at) * x.weight;
    }

    __device__ double contract_x(int row, int i, double at) const
    {
        double sum = __ldg(&polynomial[kp_grid_triples(degree() - 1) + i]);
#pragma unroll UNROLL
        for (int l = degree() - 1; l >= 0; l--)
            if (l >= row)
                sum = sum * at + __ldg(&polynomial[kp_grid_triples(l - 1) + i]);
        return sum;
    }

    template <typename Column>
    __device__ void take(const axis_point &y, Column &points)
    {
        double by_z[TOP + 1];
#pragma unroll UNROLL
        for (int z = 0; z <= degree(); z++) {
            double sum = by_yz[triangle(degree()) + z];
#pragma unroll UNROLL
            for (int row = degree() - 1; row >= 0; row--)
                if (row >= z)
                    sum = sum * y.at + by_yz[triangle(row) + z];
            by_z[z] = sum * y.weight;
        }
        points.template walk_z<2>([&](double at, double weight, int place, bool inside) {
            double sum = by_z[degree()];
#pragma unroll UNROLL
            for (int z = degree() - 1; z >= 0; z--)
                sum = sum * at + by_z[z];
            if (inside)
                atomicAdd(&sums[place], sum * weight);
        });
    }

    __device__ void end(const axis_point &)
    {
    }
};

/* Makes the polynomials and clears the grid; then each_group calls `launch`. */
template <typename Launch>
kp_status collocate_groups(const kp_grid_args *args, const kp_context *context, Launch launch)
{
    const batch b = lay_out(args, context->workspace);
    KP_TRY(start_batch(args, b, false, context));
    KP_TRY(launch_teams(pairs_to_polynomials<>, true, args, context, args->pab, b.starts,
                        b.cartesian));
    if (needs_substitution(args))
        KP_TRY(substitute<false>(args, b.starts, b.substitution, b.cartesian, b.on_grid, context));
    KP_TRY(kp_zero(args->grid, sizeof(double) * kp_grid_size(&args->frame), context));
    return each_group(args, b, launch);
}

} // namespace

#endif
