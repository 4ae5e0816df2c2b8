/* How a warp integrates a task on a skew cell. Tables begin at the first offset of its box. */
#ifndef VARIANTS_GRID_SORTED_SKEW_H
#define VARIANTS_GRID_SORTED_SKEW_H

#include "kernproof/device/predicated.h"
#include "variants/grid/sorted/moments.h"

namespace
{

struct skew_box {
    int first[3], count[3];

    __device__ skew_box(const geometry &g, const sorted_task &task)
    {
#pragma unroll
        for (int e = 0; e < 3; e++) {
            const float half = task.bounds.radius * g.density[e] + 0.01F;
            const auto centre = static_cast<float>(task.fraction[e]);
            first[e] = uniform(static_cast<int>(ceilf(centre - half)));
            count[e] = uniform(static_cast<int>(floorf(centre + half))) + 1 - first[e];
        }
    }
};

constexpr int COLUMNS = 2; /* of a lane, so that a warp has STRIP x STRIP */
constexpr int SLAB = 4;    /* planes that are loaded together */

/* Bit i of `mask` is set if the column has a point i planes from the present one. */
struct lane_column {
    unsigned place;
    uint64_t mask;
    double weight, ratio;
};

/* Adds the planes from `first` to `last`, and up to SLAB - 1 more. */
template <int Degree>
__device__ __forceinline__ void add_columns(double (&by_z)[COLUMNS][Degree + 1],
                                            const task_view &view, lane_column (&columns)[COLUMNS],
                                            int first, int last, double z)
{
#pragma unroll 1
    for (int slab = first; slab <= last; slab += SLAB) {
        double values[SLAB][COLUMNS] = {};
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            const double *lowest =
                view.grid.data + (columns[c].place + view.tables.plane_places[slab]);
#pragma unroll
            for (int i = 0; i < SLAB; i++)
                kp_load_if(static_cast<unsigned>(columns[c].mask) & 1U << i, lowest + i * PITCH,
                           values[i][c]);
            columns[c].mask >>= SLAB;
        }
#pragma unroll
        for (int i = 0; i < SLAB; i++) {
            double powers[Degree + 1] = {view.tables.plane_weights[slab + i]};
#pragma unroll
            for (int k = 1; k <= Degree; k++)
                powers[k] = powers[k - 1] * z;
#pragma unroll
            for (int c = 0; c < COLUMNS; c++) {
                const double term = values[i][c] * columns[c].weight;
                columns[c].weight *= columns[c].ratio;
#pragma unroll
                for (int k = 0; k <= Degree; k++)
                    by_z[c][k] += term * powers[k];
            }
            z += 1;
        }
    }
}

/* Adds the STRIP x STRIP columns from a row on. `x` has the lane's share of the ratio. */
template <int Degree>
__device__ __forceinline__ void add_square(strip_sums<Degree> &sums, const task_view &view,
                                           const skew_box &box, axis_point x, int x_place,
                                           int first_row)
{
    const lattice &cell = view.g.cell;
    const sorted_task &task = view.task;
    constexpr int APART = STRIP / COLUMNS;
    const int row = first_row + kp_lane() / STRIP;
    const double y[COLUMNS] = {box.first[1] + row - task.fraction[1],
                               box.first[1] + row + APART - task.fraction[1]};
    const skew_column shapes[COLUMNS] = {{cell, task.radius2, task.fraction[2], x.at, y[0]},
                                         {cell, task.radius2, task.fraction[2], x.at, y[1]}};
    int first = SPAN, last = -1;
#pragma unroll
    for (const skew_column &shape : shapes)
        if (shape.low <= shape.high) {
            first = min(first, shape.low - box.first[2]);
            last = max(last, shape.high - box.first[2]);
        }
    first = kp_warp_min(first);
    last = kp_warp_max(last);
    if (first > last)
        return;

    const double z = box.first[2] + first - task.fraction[2];
    lane_column columns[COLUMNS];
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        const int count = shapes[c].high + 1 - shapes[c].low;
        const double weight =
            view.gaussian(warp_exp::rate_of(task.exponent), shapes[c].exponent_at(cell, z));
        const row_entry entry = view.tables.rows[row + c * APART];
        const int low = count ? shapes[c].low - box.first[2] - first : 0;
        columns[c] = {static_cast<unsigned>(x_place + entry.place),
                      ((uint64_t{1} << count) - 1) << low, count ? weight : 0,
                      count ? x.weight * entry.weight : 0};
    }
    double by_z[COLUMNS][Degree + 1] = {};
    add_columns<Degree>(by_z, view, columns, first, last, z);
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
        sums.add(by_z[c], y[c], 1);
}

template <int Degree>
__device__ __forceinline__ void sum_ball(const task_view &view, const skew_box &box)
{
    warp_moments<Degree> moments;
#pragma unroll 1
    for (int first_x = 0; first_x < box.count[0]; first_x += STRIP) {
        const int offset = box.first[0] + first_x + kp_lane() % STRIP;
        const axis_point x = {view.at(0, offset), view.weight<true>(0, offset)};
        const int x_place = view.place(0, offset);
        strip_sums<Degree> sums;
#pragma unroll 1
        for (int first_row = 0; first_row < box.count[1]; first_row += STRIP)
            add_square(sums, view, box, x, x_place, first_row);
        moments.add(sums, x.at, 1);
    }
    moments.store(view.moments + view.task.start());
}

__device__ __forceinline__ void sum_skew(const task_view &view)
{
    const int own_degree = uniform(view.task.degree());
    const skew_box box(view.g, view.task);
    fill_factors<true>(view, max(box.count[1], box.count[2] + SLAB - 1),
                       [&](int e, int i) { return box.first[e] + i; });
    with_degree(own_degree, [&](auto degree) { sum_ball<decltype(degree)::value>(view, box); });
}

} // namespace

#endif
