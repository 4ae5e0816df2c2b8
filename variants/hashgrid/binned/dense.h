/* The gradient of the dense levels. Each cell has sums of its own for its eight corners, side by
 * side, so that a point's atomics fall in two sectors and not in five. */
#ifndef VARIANTS_HASHGRID_BINNED_DENSE_H
#define VARIANTS_HASHGRID_BINNED_DENSE_H

#include "variants/hashgrid/binned/plan.h"

namespace
{

constexpr int DENSE_POINTS = 4; /* in a row, which four lanes share */

/* A cell past the level's end has no sums. Its corners wrap around, each to be the first corner of
 * some other cell. */
__device__ __attribute__((noinline)) void add_wrapped_edge(cell_sums *cells, uint32_t size,
                                                           uint32_t vertex, kp_pack<float, 4> terms)
{
    for (int end = 0; end < 2; end++)
        kp_atomic_add(cells[(vertex + end) % size].edges[0].at,
                      entry<float>{{terms.at[2 * end], terms.at[2 * end + 1]}});
}

/* Adds one edge of each point's cell. Points in a row that share a cell, as they do along a ray,
 * are summed in registers first. */
template <typename T, bool Smooth>
__device__ __forceinline__ void
add_dense_level(const grid_args &args, const backward_plan &plan, int l, uint32_t edge,
                const point (&x)[DENSE_POINTS], const T (&g)[DENSE_POINTS][2])
{
    const kp_hashgrid_level &level = args.level[l];
    cell_sums *cells = plan.cells + level.offset;
    uint32_t numbers[DENSE_POINTS];
    kp_pack<float, 4> terms[DENSE_POINTS];
    bool wraps = false;
#pragma unroll
    for (int j = 0; j < DENSE_POINTS; j++) {
        const cell_at<Smooth> cell(level, x[j]);
        numbers[j] = cell.dense_index(level);
        wraps |= numbers[j] >= level.size;
#pragma unroll
        for (int k = 0; k < 4; k++)
            terms[j].at[k] = cell.weight(k / 2, edge) * kp_widen(g[j][k % 2]);
    }
    if (wraps) {
#pragma unroll
        for (int j = 0; j < DENSE_POINTS; j++)
            add_wrapped_edge(cells, level.size, numbers[j] + edge_offset(level, edge), terms[j]);
        return;
    }
    kp_pack<float, 4> *edges = cells->edges + edge;
#pragma unroll
    for (int j = 0; j < DENSE_POINTS; j++) {
        const int next = (j + 1) % DENSE_POINTS;
        const bool merged = next && numbers[next] == numbers[j];
#pragma unroll
        for (int k = 0; k < 4; k++)
            terms[next].at[k] += merged ? terms[j].at[k] : 0;
        if (!merged)
            kp_atomic_add(edges[4 * numbers[j]].at, terms[j]);
    }
}

/* The warp adds the 32 points from `first` on to every dense level. Those past n add zeros. */
template <typename T, bool Smooth>
__device__ __forceinline__ void add_dense_levels(const grid_args &args, const backward_plan &plan,
                                                 uint32_t first)
{
    const uint32_t edge = threadIdx.x % 4, i = first + kp_lane() - edge;
    const int count = min(DENSE_POINTS, static_cast<int>(args.n) - static_cast<int>(i));
    if (count <= 0)
        return;
    point x[DENSE_POINTS];
#pragma unroll
    for (int j = 0; j < DENSE_POINTS; j++)
        load_position(args, i + j, j < count, x[j]);
    const T *first_row = plan.gradients<T>(args, 0) + i, *second_row = first_row + args.n;
    T ahead[DENSE_POINTS][2] = {}; /* the next level's gradients, in flight */
    const auto load_ahead = [&] {
#pragma unroll
        for (int j = 0; j < DENSE_POINTS; j++)
            if (j < count) {
                ahead[j][0] = first_row[j];
                ahead[j][1] = second_row[j];
            }
    };
    load_ahead();
#pragma unroll 1
    for (int l = 0; l < plan.dense; l++) {
        T g[DENSE_POINTS][2];
#pragma unroll
        for (int k = 0; k < 2 * DENSE_POINTS; k++)
            g[k / 2][k % 2] = ahead[k / 2][k % 2];
        if (l + 1 < plan.dense) {
            first_row = second_row + args.n;
            second_row = first_row + args.n;
            load_ahead();
        }
        add_dense_level<T, Smooth>(args, plan, l, edge, x, g);
    }
}

/* A thread sums an entry's corner of each of the eight cells around it. */
template <typename T>
__global__ void sum_corners(const __grid_constant__ grid_args args, const backward_plan plan)
{
    kp_chain_release();
    const uint32_t i = kp_thread_index();
    if (i >= plan.cell_count)
        return;
    int l = plan.dense - 1;
    while (i < args.level[l].offset)
        l--;
    const kp_hashgrid_level &level = args.level[l];
    kp_chain_wait();
    float sum[2] = {};
#pragma unroll
    for (int corner = 0; corner < 8; corner++) {
        const uint32_t number = i - level.offset - edge_offset(level, corner / 2) - corner % 2;
        const cell_sums &cell = plan.cells[level.offset + min(number, number + level.size)];
        const entry<float> terms = kp_load<2>(cell.edges[corner / 2].at + corner % 2 * 2);
        sum[0] += terms.at[0];
        sum[1] += terms.at[1];
    }
    stream_entry(static_cast<T *>(args.grad_table), i, kp_narrow_pack<T, 2>(sum));
}

} // namespace

#endif
