/* Teams of 1 to 32 lanes, each of which takes a task at a time and tabulates, for each axis, the
 * coefficient of d^k in the product of the two sides' factors or of their derivatives.
 *
 * Teams in one warp run in step, so every warp operation has the full mask: partial masks are slow.
 * In a mixed batch a block sorts its tasks first, so that those teams have like momenta.
 */
#ifndef VARIANTS_GRID_COMMON_TEAMS_H
#define VARIANTS_GRID_COMMON_TEAMS_H

#include "variants/grid/common/pair.h"

namespace
{

constexpr int TEAM_THREADS = 128;

/* How a launch shares out lanes, tasks and shared memory; sizes are in doubles. */
struct team_plan {
    int lanes, teams;
    int rounds;        /* tasks a team */
    int table, memory; /* one axis's table; all that a team has */
};

struct task_order {
    int keys[TEAM_THREADS];
    int sorted[TEAM_THREADS];
};

inline team_plan plan_teams(const kp_grid_args *args, bool with_polynomial, const kp_device *device)
{
    constexpr int COMFORTABLE = 4096, LEAST_BLOCKS = 8; /* for each multiprocessor */
    const kp_grid_totals &totals = args->totals;
    const int tau = args->func == KP_GRID_TAU;
    const int rows = totals.la_max + 1 + tau;
    const int columns = totals.lb_max + 1 + tau;
    team_plan plan = {1};
    while (plan.lanes <= totals.degree)
        plan.lanes *= 2;
    plan.table =
        (rows * columns + (args->with_forces ? max(rows, columns) : 0)) * (totals.degree + 1);
    /* Odd, so that teams start in different banks. */
    plan.memory = (3 * plan.table + (with_polynomial ? kp_grid_triples(totals.degree) : 0)) | 1;
    plan.teams = TEAM_THREADS / plan.lanes;
    while (plan.teams * plan.lanes > 32 && plan.teams * plan.memory > COMFORTABLE)
        plan.teams /= 2;
    const bool mixed = totals.of_degree[totals.degree] < args->n && plan.lanes < 32;
    const int64_t spare = args->n / (plan.teams * device->multiprocessors * LEAST_BLOCKS);
    plan.rounds = mixed ? static_cast<int>(min(spare + 1, int64_t{plan.lanes})) : 1;
    return plan;
}

inline size_t shared_bytes_of(const team_plan &plan)
{
    return sizeof(double) * plan.teams * plan.memory;
}

inline const char *refuses_large_tables(const kp_grid_args *args, const kp_context *context)
{
    const size_t needed =
        shared_bytes_of(plan_teams(args, true, context->device)) + sizeof(task_order);
    return needed > static_cast<size_t>(context->device->shared_bytes)
               ? "these momenta need more shared memory than this GPU has"
               : nullptr;
}

template <typename... Params, typename... Args>
kp_status launch_teams(void (*kernel)(kp_grid_args, team_plan, Params...), bool with_polynomial,
                       const kp_grid_args *args, const kp_context *context, const Args &...rest)
{
    const team_plan plan = plan_teams(args, with_polynomial, context->device);
    return kp_launch(kernel, kp_ceil_div(args->n, plan.teams * plan.rounds),
                     plan.teams * plan.lanes, shared_bytes_of(plan), context, *args, plan, rest...);
}

/* The coefficient of d^k for powers i and j of the two sides is at(i, j)[k]. */
struct axis_table {
    double *data;
    int row_stride, width;
    int raised; /* what the derivatives add to the degree */

    __device__ double *at(int i, int j) const
    {
        return data + i * row_stride + j * width;
    }
};

struct team {
    int lane, lanes;
    int64_t task;
    bool writes; /* false if the team has no task left, and repeats one to stay in step */
    int degree;
    shell_pair pair;
    axis_table along[3];
    double *polynomial; /* in shared memory, if the plan has room for one */

    __device__ double sum(double value) const
    {
        for (int flip = lanes / 2; flip > 0; flip /= 2)
            value += __shfl_xor_sync(KP_ALL_LANES, value, flip);
        return value;
    }
};

/* By momenta, then by position. A thread takes a task. */
__device__ inline void sort_tasks(task_order &order, const kp_grid_task *tasks, int count)
{
    const int own = static_cast<int>(threadIdx.x);
    if (own < count) {
        const kp_grid_task &task = tasks[own];
        const double momenta =
            1000 * task.la_max + 100 * task.lb_max + 10 * task.la_min + task.lb_min;
        order.keys[own] = static_cast<int>(momenta) * TEAM_THREADS + own;
    }
    __syncthreads();
    if (own < count) {
        int rank = 0;
        for (int other = 0; other < count; other++)
            rank += order.keys[other] < order.keys[own];
        order.sorted[rank] = own;
    }
    __syncthreads();
}

/* Calls visit(team) for each of this thread's team's tasks. */
template <typename Visit>
__device__ void each_task(const kp_grid_args &args, const team_plan &plan, Visit visit)
{
    KP_SHARED(order, task_order);
    KP_SHARED_DYNAMIC(shared, double);
    const int member = static_cast<int>(threadIdx.x) >> (__ffs(plan.lanes) - 1);
    const int64_t first = static_cast<int64_t>(blockIdx.x) * plan.teams * plan.rounds;
    const int count = static_cast<int>(min(args.n - first, int64_t{plan.teams} * plan.rounds));
    if (plan.rounds > 1)
        sort_tasks(order, args.tasks + first, count);

    team t = {static_cast<int>(threadIdx.x) & (plan.lanes - 1), plan.lanes};
#pragma unroll
    for (int c = 0; c < 3; c++)
        t.along[c].data = shared + member * plan.memory + c * plan.table;
    t.polynomial = t.along[2].data + plan.table;
    for (int done = 0; done < count; done += plan.teams) {
        const int turn = min(done + member, count - 1);
        t.writes = done + member < count;
        t.task = first + (plan.rounds > 1 ? order.sorted[turn] : turn);
        t.degree = kp_grid_degree(&args, &args.tasks[t.task]);
        t.pair = pair_of(args.tasks[t.task]);
        visit(t);
    }
}

/* Multiplies a polynomial by d + shift, in place or not. */
__device__ inline void times_root(const double *from, double shift, int width, double *to)
{
    double below = 0;
#pragma unroll 1
    for (int k = 0; k < width; k++) {
        const double own = from[k];
        to[k] = own * shift + below;
        below = own;
    }
}

/* A lane takes a power of A, and every power of B with it. */
__device__ inline void fill_products(const team &t, axis_table &table, double shift_a,
                                     double shift_b, int order_a, int order_b)
{
    const int last_j = t.pair.top[1] + order_b;
    table.width = t.degree + 1;
    table.row_stride = (last_j + 1) * table.width;
    table.raised = order_a + order_b;
#pragma unroll 1
    for (int i = t.lane; i <= t.pair.top[0] + order_a; i += t.lanes) {
        double *first = table.at(i, 0);
#pragma unroll 1
        for (int k = 0; k < table.width; k++)
            first[k] = k == 0;
#pragma unroll 1
        for (int power = 1; power <= i; power++)
            times_root(first, shift_a, power + 1, first);
#pragma unroll 1
        for (int j = 1; j <= last_j; j++)
            times_root(table.at(i, j - 1), shift_b, table.width, table.at(i, j));
    }
}

/* In place, from x^i exp(-zeta x^2) for i up to `count` to its derivative for i below that. */
__device__ inline void differentiate(double *entry, int stride, int count, double zeta)
{
    double below = 0;
#pragma unroll 1
    for (int i = 0; i < count; i++, entry += stride) {
        const double own = *entry;
        *entry = i * below - 2 * zeta * entry[stride];
        below = own;
    }
}

/* Lane k takes the coefficients of d^k. */
__device__ inline void take_derivatives(const team &t, const axis_table &table, int order_a,
                                        int order_b)
{
    const int last_i = t.pair.top[0] + order_a;
    const int last_j = t.pair.top[1] + order_b;
#pragma unroll 1
    for (int order = 0; order < order_a; order++)
#pragma unroll 1
        for (int j = 0; j <= last_j; j++)
            differentiate(table.at(0, j) + t.lane, table.row_stride, last_i - order,
                          t.pair.zeta[0]);
#pragma unroll 1
    for (int order = 0; order < order_b; order++)
#pragma unroll 1
        for (int i = 0; i <= t.pair.top[0]; i++)
            differentiate(table.at(i, 0) + t.lane, table.width, last_j - order, t.pair.zeta[1]);
}

/* Both sides are differentiated along `both`, and one side along `axis` too; -1 is no axis. */
__device__ inline void fill_tables(team &t, int both, int side, int axis)
{
    const auto order = [&](int own, int c) { return (c == both) + (c == axis && side == own); };
    __syncwarp();
#pragma unroll
    for (int c = 0; c < 3; c++)
        fill_products(t, t.along[c], t.pair.shift[0][c], t.pair.shift[1][c], order(0, c),
                      order(1, c));
    __syncwarp();
#pragma unroll
    for (int c = 0; c < 3; c++)
        if (t.lane <= t.degree)
            take_derivatives(t, t.along[c], order(0, c), order(1, c));
    __syncwarp();
}

} // namespace

#endif
