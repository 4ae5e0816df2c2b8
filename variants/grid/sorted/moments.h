/* What a warp of integrate keeps for its task on either kind of cell: the tables of factors, and
 * the sums that become the task's moments. */
#ifndef VARIANTS_GRID_SORTED_MOMENTS_H
#define VARIANTS_GRID_SORTED_MOMENTS_H

#include "variants/grid/sorted/padded.h"
#include "variants/grid/sorted/sort.h"
#include "variants/grid/sorted/warp_exp.h"

namespace
{

constexpr int STRIP = 8; /* offsets along x that a warp takes at once; or folded ones */
constexpr int SPAN = 64; /* offsets along y or z that a task may need */

/* A point's factor of the Gaussian along y, and what that axis adds to its place. */
struct alignas(16) row_entry {
    double weight;
    int place, spare;
};

struct alignas(16) warp_memory {
    sorted_task tasks[2]; /* the next is fetched while one is summed */
    row_entry rows[SPAN];
    double plane_weights[SPAN];
    int plane_places[SPAN];
};

/* What every step of a task needs. */
struct task_view {
    const geometry &g;
    const sorted_task &task;
    warp_memory &tables;
    const padded_grid &grid;
    double *moments;
    const warp_exp &gaussian;

    __device__ double at(int e, double offset) const
    {
        return fma(offset, g.cell.unit[e], -task.fraction[e] * g.cell.unit[e]);
    }
    template <bool Skew>
    __device__ double weight(int e, int offset) const
    {
        return gaussian(warp_exp::rate_of(task.exponent), axis_exponent<Skew>(g, e, at(e, offset)));
    }
    __device__ int place(int e, int offset) const
    {
        return grid.place(e, wrapped(g, e, task.bounds.corner[e] + offset));
    }
};

/* Fills `count` entries along y and z, and up to 31 more. Entry i has offset_of(axis, i). */
template <bool Skew, typename Offset>
__device__ void fill_factors(const task_view &view, int count, Offset offset_of)
{
#pragma unroll 1
    for (int first = 0; first < count; first += 32) {
        const int i = first + kp_lane();
        view.tables.rows[i] = {view.weight<Skew>(1, offset_of(1, i)),
                               view.place(1, offset_of(1, i))};
        view.tables.plane_weights[i] = view.weight<Skew>(2, offset_of(2, i));
        view.tables.plane_places[i] = view.place(2, offset_of(2, i));
    }
    __syncwarp();
}

/* A lane's sums over its columns at one x. The power (y, z) is at triangle(y + z) + z. */
template <int Degree>
struct strip_sums {
    double by_yz[triangle(Degree + 1)] = {};

    __device__ __forceinline__ void add(const double (&by_z)[Degree + 1], double y, double weight)
    {
#pragma unroll
        for (int j = 0; j <= Degree; j++) {
#pragma unroll
            for (int z = 0; z <= Degree; z++)
                if (j + z <= Degree)
                    by_yz[triangle(j + z) + z] += by_z[z] * weight;
            weight *= y;
        }
    }
};

/* Sums `Count` values over the warp. At each step a lane keeps one half of its values and sends the
 * other away, so it takes about `Count` shuffles, not five times that. */
template <int Count, int Flip = 16>
__device__ __forceinline__ void reduce_scatter(double *values)
{
    constexpr int HALF = (Count + 1) / 2;
    const bool upper = kp_lane() & Flip;
#pragma unroll
    for (int i = 0; i < HALF; i++) {
        const double first = values[i];
        const double second = Count == 1 ? first : i + HALF < Count ? values[i + HALF] : 0;
        values[i] =
            (upper ? second : first) + __shfl_xor_sync(KP_ALL_LANES, upper ? first : second, Flip);
    }
    if constexpr (Flip > 1)
        reduce_scatter<HALF, Flip / 2>(values);
}

/* A task's moments, spread over the lanes as reduce_scatter leaves them. */
template <int Degree>
struct warp_moments {
    static constexpr int COUNT = TRIPLES<Degree>, OWN = kp_ceil_div(COUNT, 32);
    double own[OWN] = {};

    __device__ __forceinline__ void add(const strip_sums<Degree> &strip, double x, double weight)
    {
        double powers[Degree + 1] = {weight};
#pragma unroll
        for (int i = 1; i <= Degree; i++)
            powers[i] = powers[i - 1] * x;
        double terms[COUNT];
        each_triple<Degree>([&](int i, int j, int k) {
            terms[kp_grid_position(i, j, k)] = powers[i] * strip.by_yz[triangle(j + k) + k];
        });
        reduce_scatter<COUNT>(terms);
#pragma unroll
        for (int i = 0; i < OWN; i++)
            own[i] += terms[i];
    }

    __device__ __forceinline__ void store(double *moments) const
    {
        int first = 0, held = COUNT;
#pragma unroll
        for (int flip = 16, half = (COUNT + 1) / 2; flip > 0; flip /= 2, half = (half + 1) / 2) {
            first += kp_lane() & flip ? half : 0;
            held = kp_lane() & flip ? held - half : min(held, half);
        }
#pragma unroll
        for (int i = 0; i < OWN; i++)
            if (i < held)
                moments[first + i] = own[i];
    }
};

} // namespace

#endif
