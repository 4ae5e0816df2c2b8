/* The part of integrate that turns a walk over a task's points into its moments. */
#ifndef VARIANTS_GRID_COMMON_GATHER_H
#define VARIANTS_GRID_COMMON_GATHER_H

#include "variants/grid/common/batch.h"

namespace
{

/* Where a warp turns its lanes' sums into moments: 32 powers (y, z) at a time, for each x. */
template <int Group>
struct staging {
    double sums[degrees<Group>::FIXED ? triangle(Group + 1) : 32][WIDE + 1];
    double at[WIDE];
};

/* The visitor of a walk that sums the potential times the Gaussian times each monomial. */
template <int Group>
struct gatherer : degrees<Group> {
    using degrees<Group>::degree;
    static constexpr int TOP = degrees<Group>::TOP;
    static constexpr int UNROLL = degrees<Group>::UNROLL;
    const double *grid;
    double *moments; /* they start at zero */
    staging<Group> &stage;
    double by_yz[triangle(TOP + 1)]; /* the power (y, z) is at triangle(y + z) + z */

    __device__ gatherer(const task_list &list, const placed_task &task, const double *potential,
                        staging<Group> &own)
        : degrees<Group>(task.degree), grid(potential), moments(list.polynomials + task.start),
          stage(own)
    {
    }

    __device__ void begin(const axis_point &)
    {
#pragma unroll UNROLL
        for (int i = 0; i < triangle(degree() + 1); i++)
            by_yz[i] = 0;
    }

    template <typename Column>
    __device__ void take(const axis_point &y, Column &points)
    {
        double by_z[TOP + 1] = {};
        points.template walk_z<4>([&](double at, double weight, int place, bool inside) {
            double term = (inside ? __ldg(&grid[place]) : 0) * weight;
#pragma unroll UNROLL
            for (int z = 0; z <= degree(); z++) {
                by_z[z] += term;
                term *= at;
            }
        });
        double power = y.weight;
#pragma unroll UNROLL
        for (int k = 0; k <= degree(); k++) {
#pragma unroll UNROLL
            for (int z = 0; z <= degree(); z++)
                if (k + z <= degree())
                    by_yz[triangle(k + z) + z] += by_z[z] * power;
            power *= y.at;
        }
    }

    /* One lane alone adds to each moment, so the atomic adds keep their order. */
    __device__ void add_powers_of_x(int i)
    {
        const int row = triangle_row(i);
        double terms[WIDE];
#pragma unroll
        for (int x = 0; x < WIDE; x++)
            terms[x] = stage.sums[kp_lane()][x];
#pragma unroll UNROLL
        for (int power = 0; power <= degree(); power++) {
            double sum = 0;
#pragma unroll
            for (int x = 0; x < WIDE; x++) {
                sum += terms[x];
                terms[x] *= stage.at[x];
            }
            if (row + power <= degree())
                atomicAdd(&moments[kp_grid_triples(row + power - 1) + i], sum);
        }
    }

    __device__ void end(const axis_point &x)
    {
        const int count = triangle(degree() + 1);
        for (int first = 0; first < count; first += 32) {
            __syncwarp();
            if (kp_lane() < WIDE)
                stage.at[kp_lane()] = x.at;
#pragma unroll UNROLL
            for (int i = first; i < min(count, first + 32); i++) {
                double sum = by_yz[i];
                sum += __shfl_xor_sync(KP_ALL_LANES, sum, WIDE);
                sum += __shfl_xor_sync(KP_ALL_LANES, sum, 2 * WIDE);
                if (kp_lane() < WIDE)
                    stage.sums[i - first][kp_lane()] = sum * x.weight;
            }
            __syncwarp();
            if (first + kp_lane() < count)
                add_powers_of_x(first + kp_lane());
        }
    }
};

template <int Group>
struct gathering_memory {
    axis_tables table;
    staging<Group> stage;
};

} // namespace

#endif
