/* The transforms between pair blocks and polynomials, one axis at a time.
 *
 * A team of 1 to 32 lanes takes a task. It first tabulates, for each axis, the coefficient of d^k
 * in the product of the two sides' factors, with any derivative that func or a force asks for. Lane
 * k then owns the coefficients whose power of z is k, and contracts z, y and x in nested loops.
 */
#ifndef VARIANTS_GRID_FACTORED_H
#define VARIANTS_GRID_FACTORED_H

#include "kernels/grid/pair.h"

namespace
{

/* How a launch shares out lanes and shared memory; sizes are in doubles. */
struct team_plan {
    int lanes, teams;
    int table, memory; /* one axis's table; all that a team has */
};

inline team_plan plan_teams(const kp_grid_args *args, bool with_polynomial)
{
    constexpr int THREADS = 128;
    constexpr int COMFORTABLE = 4096;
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
    plan.teams = THREADS / plan.lanes;
    while (plan.teams * plan.lanes > 32 && plan.teams * plan.memory > COMFORTABLE)
        plan.teams /= 2;
    return plan;
}

inline size_t shared_bytes_of(const team_plan &plan)
{
    return sizeof(double) * plan.teams * plan.memory;
}

inline const char *refuses_large_tables(const kp_grid_args *args, const kp_context *context)
{
    const bool fits = shared_bytes_of(plan_teams(args, true)) <=
                      static_cast<size_t>(context->device->shared_bytes);
    return fits ? nullptr : "these momenta need more shared memory than this GPU has";
}

template <typename... Params, typename... Args>
kp_status launch_teams(void (*kernel)(kp_grid_args, team_plan, Params...), const team_plan &plan,
                       const kp_grid_args *args, const kp_context *context, const Args &...rest)
{
    return kp_launch(kernel, kp_ceil_div(args->n, plan.teams), plan.teams * plan.lanes,
                     shared_bytes_of(plan), context, *args, plan, rest...);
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
    unsigned mask;
    int64_t task;
    int degree;
    shell_pair pair;
    axis_table along[3];
    double *polynomial; /* in shared memory, if the plan has room for one */

    /* Returns false if there is no task for this team. */
    __device__ bool join(const kp_grid_args &args, const team_plan &plan, double *shared)
    {
        const int member = static_cast<int>(threadIdx.x) >> (__ffs(plan.lanes) - 1);
        lanes = plan.lanes;
        lane = static_cast<int>(threadIdx.x) & (lanes - 1);
        mask = KP_ALL_LANES >> (32 - lanes) << (threadIdx.x % 32 - lane);
        task = static_cast<int64_t>(blockIdx.x) * plan.teams + member;
        if (task >= args.n)
            return false;
        degree = kp_grid_degree(&args, &args.tasks[task]);
        pair = pair_of(args.tasks[task]);
#pragma unroll
        for (int c = 0; c < 3; c++)
            along[c].data = shared + member * plan.memory + c * plan.table;
        polynomial = along[2].data + plan.table;
        return true;
    }

    __device__ double sum(double value) const
    {
        for (int flip = lanes / 2; flip > 0; flip /= 2)
            value += __shfl_xor_sync(mask, value, flip);
        return value;
    }

    /* With lane k holding the coefficient of d^k, multiplies the polynomial by d + shift. */
    __device__ double times_root(double coefficient, double shift) const
    {
        const double below = __shfl_up_sync(mask, coefficient, 1, lanes);
        return coefficient * shift + (lane ? below : 0);
    }
};

/* In place, from x^i exp(-zeta x^2) for i up to `count` to its derivative for i below that. */
__device__ inline void differentiate(double *entry, int stride, int count, double zeta)
{
    double below = 0;
    for (int i = 0; i < count; i++, entry += stride) {
        const double own = *entry;
        *entry = i * below - 2 * zeta * entry[stride];
        below = own;
    }
}

__device__ inline void fill_table(const team &t, axis_table &table, double shift_a, double shift_b,
                                  int order_a, int order_b)
{
    const int last_i = t.pair.top[0] + order_a;
    const int last_j = t.pair.top[1] + order_b;
    const bool owns = t.lane <= t.degree;
    table.width = t.degree + 1;
    table.row_stride = (last_j + 1) * table.width;
    table.raised = order_a + order_b;
    double first = t.lane == 0;
    for (int i = 0; i <= last_i; i++) {
        first = i ? t.times_root(first, shift_a) : first;
        double entry = first;
        for (int j = 0; j <= last_j; j++) {
            entry = j ? t.times_root(entry, shift_b) : entry;
            if (owns)
                table.at(i, j)[t.lane] = entry;
        }
    }
    for (int order = 0; owns && order < order_a; order++)
        for (int j = 0; j <= last_j; j++)
            differentiate(table.at(0, j) + t.lane, table.row_stride, last_i - order,
                          t.pair.zeta[0]);
    for (int order = 0; owns && order < order_b; order++)
        for (int i = 0; i <= t.pair.top[0]; i++)
            differentiate(table.at(i, 0) + t.lane, table.width, last_j - order, t.pair.zeta[1]);
}

/* Both sides are differentiated along `both`, and one side along `axis` too; -1 is no axis. */
__device__ inline void fill_tables(team &t, int both, int side, int axis)
{
    __syncwarp(t.mask);
#pragma unroll
    for (int c = 0; c < 3; c++)
        fill_table(t, t.along[c], t.pair.shift[0][c], t.pair.shift[1][c],
                   (c == both) + (c == axis && side == 0), (c == both) + (c == axis && side == 1));
    __syncwarp(t.mask);
}

/* Calls visit(position in the pair block, the z table's row) for the active pairs that have these
 * powers of x and y. */
template <typename Visit>
__device__ void each_z_pair(const team &t, int ax, int ay, int bx, int by, Visit visit)
{
    const shell_pair &pair = t.pair;
    const int columns = kp_grid_triples(pair.top[0]);
    for (int az = max(0, pair.least[0] - ax - ay); az <= pair.top[0] - ax - ay; az++) {
        const int column = kp_grid_position(ax, ay, az);
        for (int bz = max(0, pair.least[1] - bx - by); bz <= pair.top[1] - bx - by; bz++)
            visit(kp_grid_position(bx, by, bz) * columns + column, t.along[2].at(az, bz));
    }
}

/* Calls visit(kx, ky, position) for this lane's coefficients up to a power of x and a degree. */
template <typename Visit>
__device__ void each_own(const team &t, int last_x, int degree, Visit visit)
{
    for (int kx = 0; kx <= min(last_x, degree - t.lane); kx++)
        for (int ky = 0, position = kp_grid_position(kx, 0, t.lane); kx + ky + t.lane <= degree;
             ky++) {
            visit(kx, ky, position);
            position += triangle(kx + ky + t.lane + 1) + ky + t.lane + 1;
        }
}

/* Adds `factor` times the block's expansion to the team's polynomial. */
__device__ inline void add_expansion(const team &t, const double *__restrict__ block, double factor)
{
    const int last_y = t.degree - t.lane;
    double by_y[KP_GRID_MAX_DEGREE + 1];
    for (int ax = 0; ax <= t.pair.top[0] && last_y >= 0; ax++)
        for (int bx = 0; bx <= t.pair.top[1]; bx++) {
            for (int ky = 0; ky <= last_y; ky++)
                by_y[ky] = 0;
            for (int ay = 0; ay <= t.pair.top[0] - ax; ay++)
                for (int by = 0; by <= t.pair.top[1] - bx; by++) {
                    double sum = 0;
                    each_z_pair(t, ax, ay, bx, by, [&](int position, const double *z) {
                        sum += block[position] * z[t.lane];
                    });
                    const double *y = t.along[1].at(ay, by);
                    for (int ky = 0; ky <= min(last_y, ay + by + t.along[1].raised); ky++)
                        by_y[ky] += y[ky] * sum;
                }
            const double *x = t.along[0].at(ax, bx);
            each_own(t, ax + bx + t.along[0].raised, t.degree, [&](int kx, int ky, int position) {
                t.polynomial[position] += factor * x[kx] * by_y[ky];
            });
        }
}

/* The transpose of add_expansion. Unless `adding`, it overwrites the active pairs. */
__device__ inline void contract_moments(const team &t, const double *__restrict__ moments,
                                        double factor, bool adding, double *block)
{
    const int last_y = t.degree - t.lane;
    const int own = min(t.lane, t.degree);
    double by_y[KP_GRID_MAX_DEGREE + 1];
    for (int ax = 0; ax <= t.pair.top[0]; ax++)
        for (int bx = 0; bx <= t.pair.top[1]; bx++) {
            for (int ky = 0; ky <= last_y; ky++)
                by_y[ky] = 0;
            const double *x = t.along[0].at(ax, bx);
            each_own(t, ax + bx + t.along[0].raised, t.degree,
                     [&](int kx, int ky, int position) { by_y[ky] += x[kx] * moments[position]; });
            for (int ay = 0; ay <= t.pair.top[0] - ax; ay++)
                for (int by = 0; by <= t.pair.top[1] - bx; by++) {
                    const double *y = t.along[1].at(ay, by);
                    double sum = 0;
                    for (int ky = 0; ky <= min(last_y, ay + by + t.along[1].raised); ky++)
                        sum += y[ky] * by_y[ky];
                    each_z_pair(t, ax, ay, bx, by, [&](int position, const double *z) {
                        const double total = factor * t.sum(sum * z[own]);
                        if (t.lane == 0)
                            block[position] = adding ? block[position] + total : total;
                    });
                }
        }
}

/* Func 100 is one product of primitives. Func 200 is half the sum of three, one for each axis of
 * the gradients. Calls visit(the product's weight, whether others came before). */
template <typename Visit>
__device__ void each_product(team &t, int func, int side, int axis, Visit visit)
{
    const bool tau = func == KP_GRID_TAU;
    for (int both = tau ? 0 : -1; both < (tau ? 3 : 0); both++) {
        fill_tables(t, both, side, axis);
        visit(t.pair.prefactor * (tau ? 0.5 : 1), both > 0);
    }
}

/* Makes the team's polynomial that of the block, or of its derivative along an axis on one side. */
__device__ inline void expand(team &t, int func, const double *block, double factor, int side = -1,
                              int axis = -1)
{
    each_own(t, t.degree, t.degree, [&](int, int, int position) { t.polynomial[position] = 0; });
    each_product(t, func, side, axis,
                 [&](double weight, bool) { add_expansion(t, block, factor * weight); });
}

/* Task t's polynomial begins at starts[t]. These are templates so that a file compiles only those
 * that it launches. */

template <typename = void>
__global__ void pairs_to_polynomials(const __grid_constant__ kp_grid_args args, team_plan plan,
                                     const double *blocks, const int64_t *starts, double *out)
{
    KP_SHARED_DYNAMIC(shared, double);
    team t;
    if (!t.join(args, plan, shared))
        return;
    expand(t, args.func, blocks + args.offsets[t.task], args.tasks[t.task].rscale);
    __syncwarp(t.mask);
    double *polynomial = out + starts[t.task];
    for (int i = t.lane; i < kp_grid_triples(t.degree); i += t.lanes)
        polynomial[i] = t.polynomial[i];
}

template <typename = void>
__global__ void moments_to_pairs(const __grid_constant__ kp_grid_args args, team_plan plan,
                                 const double *moments, const int64_t *starts, double *blocks)
{
    KP_SHARED_DYNAMIC(shared, double);
    team t;
    if (!t.join(args, plan, shared))
        return;
    double *block = blocks + args.offsets[t.task];
    if (t.pair.least[0] + t.pair.least[1] > 0)
        for (int i = t.lane, pairs = kp_grid_pairs(&args.tasks[t.task]); i < pairs; i += t.lanes)
            block[i] = 0;
    const double *own = moments + starts[t.task];
    each_product(t, args.func, -1, -1, [&](double weight, bool adding) {
        contract_moments(t, own, weight, adding, block);
    });
}

/* A force is the polynomial of a derivative against the moments. Its part of the virial takes the
 * moments one power higher, since r - A is d + P - A. `virials` is [n, 3, 3]. */
template <typename = void>
__global__ void moments_to_forces(const __grid_constant__ kp_grid_args args, team_plan plan,
                                  const double *moments, const int64_t *starts, double *virials)
{
    KP_SHARED_DYNAMIC(shared, double);
    team t;
    if (!t.join(args, plan, shared))
        return;
    const double *own = moments + starts[t.task];
    for (int j = 0; j < 3; j++) {
        double virial[3] = {};
        for (int side = 0; side < 2; side++) {
            expand(t, args.func, args.pab + args.offsets[t.task], -1, side, j);
            double force = 0;
            each_own(t, t.degree, t.degree - 1, [&](int kx, int ky, int position) {
                const double coefficient = t.polynomial[position];
                force += coefficient * own[position];
                virial[0] += coefficient * own[kp_grid_position(kx + 1, ky, t.lane)];
                virial[1] += coefficient * own[kp_grid_position(kx, ky + 1, t.lane)];
                virial[2] += coefficient * own[kp_grid_position(kx, ky, t.lane + 1)];
            });
#pragma unroll
            for (int i = 0; i < 3; i++)
                virial[i] += force * (side ? t.pair.shift[1][i] : t.pair.shift[0][i]);
            force = t.sum(force);
            if (t.lane == 0)
                args.forces[(t.task * 2 + side) * 3 + j] = force;
        }
#pragma unroll
        for (int i = 0; i < 3; i++) {
            const double total = t.sum(virial[i]);
            if (t.lane == 0)
                virials[(t.task * 3 + i) * 3 + j] = total;
        }
    }
}

} // namespace

#endif
