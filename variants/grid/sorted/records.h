/* What collocate prepares once for each task and each run of tasks, and reads for every tile. */
#ifndef VARIANTS_GRID_SORTED_RECORDS_H
#define VARIANTS_GRID_SORTED_RECORDS_H

#include "variants/grid/sorted/sort.h"
#include "variants/grid/sorted/warp_exp.h"

namespace
{

constexpr int SIDE = 8, HEIGHT = 16; /* of a tile */

__host__ __device__ constexpr int tile_size(int e)
{
    return e == 2 ? HEIGHT : SIDE;
}

/* A task's factors of the Gaussian along each axis, and then its polynomial. Only as much is used
 * as the task needs. A table begins at an even index of the lattice, as tiles do, so that it is
 * read a pair at a time. */
using double_pair = kp_pack<double, 2>;
constexpr int POLYNOMIAL_PAIRS = (TRIPLES<TOP_DEGREE> + 1) / 2;

struct alignas(128) task_record {
    double_pair pairs[3 * (TOP_REACH + 3) + POLYNOMIAL_PAIRS];
};

struct table_span {
    int reach;

    __device__ table_span(const geometry &g, const ball &task)
        : reach(max(reach_of(g, task.radius, 0),
                    max(reach_of(g, task.radius, 1), reach_of(g, task.radius, 2))))
    {
    }
    __device__ int first_index(const ball &task, int e) const
    {
        return (task.corner[e] - reach) & ~1;
    }
    __device__ int pairs() const /* in whole sectors, or L2 would read them before writing */
    {
        return (reach + 3) & ~1;
    }
};

/* Given the offset along y and the folded one along x, how many folded offsets along z are kept. A
 * tile may overhang a task, so there is a margin. */
struct column_heights {
    static constexpr int MARGIN = FOLDED_OFFSETS + SIDE; /* the row of offset 1 */
    uint8_t kept[TOP_REACH + 1][2 * MARGIN][FOLDED_OFFSETS];

    __device__ const uint8_t *at(int radius, int y, int folded_x) const
    {
        return &kept[0][0][0] +
               static_cast<unsigned>((radius * 2 * MARGIN + MARGIN - 1 + y) * FOLDED_OFFSETS +
                                     folded_x);
    }

    __device__ void fill(const kp_grid_frame &frame, int radius)
    {
        for (int i = threadIdx.x; i < MARGIN * FOLDED_OFFSETS; i += blockDim.x) {
            const int x = i % FOLDED_OFFSETS, y = i / FOLDED_OFFSETS;
            kept[radius][MARGIN + y][x] = kept[radius][MARGIN - 1 - y][x] =
                static_cast<uint8_t>(kept_along<2>(frame, radius, x, y));
        }
    }
};

constexpr int WRITING_LANES = MOVING_LANES;

/* Moves each task to its place in the order, and writes its record there. */
template <bool Skew>
__global__ void write_records(const __grid_constant__ geometry g,
                              const __grid_constant__ sorted_batch s, int64_t n,
                              task_record *records, ball *balls)
{
    const int64_t t = kp_thread_index() / WRITING_LANES;
    const int member = threadIdx.x % WRITING_LANES;
    const sorted_task task = s.unsorted[min(t, n - 1)];
    const int position = t < n ? sorted_position(s, t) : -1;
    const warp_exp gaussian;
    const table_span span(g, task.bounds);
    const int pairs = position >= 0 ? span.pairs() : 0;
    const int most = kp_warp_max(pairs);
    task_record &record = records[max(position, 0)];
    for (int pair = member; pair - member < most; pair += WRITING_LANES)
#pragma unroll
        for (int e = 0; e < 3; e++) {
            double_pair factors;
#pragma unroll
            for (int i = 0; i < 2; i++) {
                const int offset =
                    span.first_index(task.bounds, e) - task.bounds.corner[e] + 2 * pair + i;
                const double at = (offset - task.fraction[e]) * g.cell.unit[e];
                factors.at[i] =
                    gaussian(warp_exp::rate_of(task.exponent), axis_exponent<Skew>(g, e, at));
            }
            if (pair < pairs)
                record.pairs[e * pairs + pair] = factors;
        }
    if (position < 0)
        return;
    move_part(s.unsorted[t], s.sorted[position]);
    if (member == 0)
        balls[position] = task.bounds;
    const int count = kp_grid_triples(task.degree());
    auto *polynomial = reinterpret_cast<double *>(&record.pairs[3 * pairs]);
    for (int i = member; i - member < count; i += WRITING_LANES)
        polynomial[i] = i < count ? s.on_grid[task.start() + i] : 0;
}

/* How the sorted tasks are cut into runs. A warp takes one tile of one run at a time, so longer
 * runs make fewer atomic adds, but a longer wait for the last warp. They therefore shrink toward
 * the end: counted from there, `each` runs have each length from SHORTEST_RUN up. */
constexpr int SHORTEST_RUN = 32, LONGEST_RUN = 256;

struct run_plan {
    int tasks, each, runs;

    /* How many tasks the last runs hold. */
    __host__ __device__ int in_last(int count) const
    {
        int held = 0;
        for (int length = SHORTEST_RUN; length < LONGEST_RUN; length *= 2) {
            held += min(count, each) * length;
            count -= min(count, each);
        }
        return held + count * LONGEST_RUN;
    }
    __device__ int start(int run) const
    {
        return max(tasks - in_last(runs - run), 0);
    }
};

inline run_plan plan_runs(int64_t tasks, int each)
{
    run_plan plan = {static_cast<int>(tasks), each, static_cast<int>(tasks / LONGEST_RUN)};
    while (plan.in_last(plan.runs) < tasks)
        plan.runs++;
    return plan;
}

/* A run's tasks, and the tiles that cover them. */
struct alignas(16) covered_run {
    int low[3], first;
    unsigned tiles[3];
    int count;
};

/* A warp takes a run. Leftovers are not among the sorted tasks, so the last runs may be empty. */
__global__ void cover_runs(const __grid_constant__ geometry g, const ball *balls, const int *count,
                           run_plan plan, covered_run *runs)
{
    covered_run run = {};
    run.first = plan.start(blockIdx.x);
    run.count = min(plan.start(blockIdx.x + 1), *count) - run.first;
    int low[3] = {INT32_MAX, INT32_MAX, INT32_MAX}, high[3] = {};
#pragma unroll 8
    for (int t = kp_lane(); t < run.count; t += 32) {
        const ball task = balls[run.first + t];
#pragma unroll
        for (int e = 0; e < 3; e++) {
            low[e] = min(low[e], task.corner[e] - reach_of(g, task.radius, e));
            high[e] = max(high[e], task.corner[e] + reach_of(g, task.radius, e) + 1);
        }
    }
#pragma unroll
    for (int e = 0; e < 3 && run.count > 0; e++) {
        run.low[e] = kp_warp_min(low[e]) & ~1;
        run.tiles[e] = (kp_warp_max(high[e]) - run.low[e]) / tile_size(e) + 1;
    }
    if (kp_lane() == 0)
        runs[blockIdx.x] = run;
}

} // namespace

#endif
