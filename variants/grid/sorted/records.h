/* What collocate prepares once for each task and each run of tasks, and reads for every tile. */
#ifndef VARIANTS_GRID_SORTED_RECORDS_H
#define VARIANTS_GRID_SORTED_RECORDS_H

#include "variants/grid/sorted/masks.h"
#include "variants/grid/sorted/warp_exp.h"

namespace
{

/* A task's factors of the Gaussian along each axis, and then its polynomial. Only as much is used
 * as the task needs. A table begins at an even index of the lattice, as tiles do, so that it is
 * read a pair at a time. */
using double_pair = kp_pack<double, 2>;
constexpr int POLYNOMIAL_PAIRS = (TRIPLES<TOP_DEGREE> + 1) / 2;

struct alignas(128) task_record {
    double_pair factors[3 * (TOP_REACH + 3)];
    double polynomial[2 * POLYNOMIAL_PAIRS];
};

struct table_span {
    int reach;

    __device__ table_span(const geometry &g, const ball &task)
        : reach(max(reach_of(g, task.radius, 0),
                    max(reach_of(g, task.radius, 1), reach_of(g, task.radius, 2))))
    {
    }
    __device__ int first_index(int corner) const
    {
        return (corner - reach) & ~1;
    }
    __device__ int pairs() const /* in whole sectors, or L2 would read them before writing */
    {
        return (reach + 3) & ~1;
    }
};

constexpr int WRITING_LANES = 8; /* of a task; they write a cache line at a time */
constexpr int POLYNOMIAL_SHARE = kp_ceil_div(TRIPLES<TOP_DEGREE>, WRITING_LANES);

/* Moves each task to its place in the order, and writes its record there. */
template <bool Skew>
__global__ void write_records(const __grid_constant__ geometry g,
                              const __grid_constant__ sorted_batch s, int64_t n,
                              task_record *records, ball *balls)
{
    follow_chain();
    const int64_t t = kp_thread_index() / WRITING_LANES;
    const int member = threadIdx.x % WRITING_LANES;
    const sorted_task task = s.unsorted[min(t, n - 1)];
    const int position = t < n ? sorted_position(s, t) : -1;
    const warp_exp gaussian;
    const table_span span(g, task.bounds);
    const int pairs = position >= 0 ? span.pairs() : 0;
    const int count = position >= 0 ? kp_grid_triples(task.degree()) : 0;
    double coefficients[POLYNOMIAL_SHARE];
#pragma unroll
    for (int k = 0; k < POLYNOMIAL_SHARE; k++)
        coefficients[k] = k * WRITING_LANES + member < count
                              ? s.on_grid[task.start() + k * WRITING_LANES + member]
                              : 0;

    task_record &record = records[max(position, 0)];
    const int most = kp_warp_max(3 * pairs);
    for (int i = member; i - member < most; i += WRITING_LANES) {
        const int e = (i >= pairs) + (i >= 2 * pairs);
        const auto own = [e](const auto *values) {
            return e == 0 ? values[0] : e == 1 ? values[1] : values[2];
        };
        const int corner = own(task.bounds.corner);
        const double offset = span.first_index(corner) - corner + 2 * (i - e * pairs);
        double_pair factors;
#pragma unroll
        for (int k = 0; k < 2; k++) {
            const double at = (offset + k - own(task.fraction)) * g.cell.unit[e];
            factors.at[k] =
                gaussian(warp_exp::rate_of(task.exponent), axis_exponent<Skew>(g, e, at));
        }
        if (i < 3 * pairs)
            record.factors[i] = factors;
    }
    if (position < 0)
        return;
#pragma unroll
    for (int k = 0; k < POLYNOMIAL_SHARE; k++)
        if (((k * WRITING_LANES + member) & ~3) < count) /* whole sectors */
            record.polynomial[k * WRITING_LANES + member] = coefficients[k];
    if (member < MOVING_LANES)
        move_part(s.unsorted[t], s.sorted[position]);
    if (member == 0)
        balls[position] = task.bounds;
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
    follow_chain();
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
