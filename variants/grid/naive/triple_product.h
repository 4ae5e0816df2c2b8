/* The transforms as CP2K's HIP back end does them: a block of 4 x 4 x 4 threads takes a task, and
 * each output sums the product of three axes' tables over all inputs. Derivatives go through a pair
 * matrix of higher momenta, in global memory. */
#ifndef VARIANTS_GRID_NAIVE_TRIPLE_PRODUCT_H
#define VARIANTS_GRID_NAIVE_TRIPLE_PRODUCT_H

#include "variants/grid/common/pair.h"

namespace
{

constexpr int SIDE = 4;
constexpr int THREADS = SIDE * SIDE * SIDE;
constexpr int MAX_DEGREE = 18; /* where the source's tables end */
constexpr int MAX_TRIPLES = 1330;

struct triple {
    int of[3];

    __device__ triple moved(int axis, int step) const
    {
        return {{of[0] + (axis == 0 ? step : 0), of[1] + (axis == 1 ? step : 0),
                 of[2] + (axis == 2 ? step : 0)}};
    }
    __device__ int position() const
    {
        return kp_grid_position(of[0], of[1], of[2]);
    }
};

struct tables {
    triple triples[MAX_TRIPLES];
    int binomials[MAX_DEGREE + 1][MAX_DEGREE + 1];
};

constexpr tables make_tables()
{
    tables made = {};
    for (int l = 0, position = 0; l <= MAX_DEGREE; l++) {
        for (int x = l; x >= 0; x--)
            for (int y = l - x; y >= 0; y--)
                made.triples[position++] = {{x, y, l - x - y}};
        for (int k = 0; k <= l; k++)
            made.binomials[l][k] = k ? made.binomials[l - 1][k - 1] + made.binomials[l - 1][k] : 1;
    }
    return made;
}

__constant__ const tables TABLES = make_tables();

__device__ inline int thread_rank()
{
    return static_cast<int>(threadIdx.x + SIDE * (threadIdx.y + SIDE * threadIdx.z));
}

/* How far derivatives raise each side's momentum. The virial takes two from one side or the other.
 */
__host__ __device__ inline int raised_by(const kp_grid_args &args)
{
    return (args.func == KP_GRID_TAU ? 1 : 0) + (args.with_forces ? 2 : 0);
}

/* The doubles that `alpha` needs for any task of the batch. */
__host__ __device__ inline int alpha_size(const kp_grid_args &args)
{
    const int raised = raised_by(args);
    const int widest = (args.totals.degree + (args.with_forces ? 2 : 0)) / 2 + 1;
    const int pairs = (args.totals.la_max + raised + 1) * (args.totals.lb_max + raised + 1);
    return 3 * min(pairs, widest * (widest + 1)) * (args.totals.degree + 1);
}

struct expansion {
    shell_pair pair;
    int top[2]; /* the raised momenta */
    int degree;
    double *alpha; /* [axis][power of B][power of A][power of d] */

    __device__ double *row(int axis, int a, int b) const
    {
        return alpha + ((axis * (top[1] + 1) + b) * (top[0] + 1) + a) * (degree + 1);
    }
    __device__ int side(int which) const
    {
        return kp_grid_triples(top[which]);
    }
    __device__ double product(const triple &a, const triple &b, const triple &k) const
    {
        return pair.prefactor * row(0, a.of[0], b.of[0])[k.of[0]] *
               row(1, a.of[1], b.of[1])[k.of[1]] * row(2, a.of[2], b.of[2])[k.of[2]];
    }
};

__device__ inline void fill_row(const expansion &x, int axis, int a, int b)
{
    double *row = x.row(axis, a, b);
    for (int k = 0; k <= x.degree; k++)
        row[k] = 0;
    double power_a = 1;
    for (int u = 0; u <= a; u++) {
        double power_b = 1;
        for (int v = 0; v <= b; v++) {
            if (a - u + b - v <= x.degree)
                row[a - u + b - v] +=
                    power_a * power_b * TABLES.binomials[a][u] * TABLES.binomials[b][v];
            power_b *= x.pair.shift[1][axis];
        }
        power_a *= x.pair.shift[0][axis];
    }
}

__device__ inline expansion expand(const kp_grid_args &args, int64_t task, double *alpha)
{
    const shell_pair pair = pair_of(args.tasks[task]);
    const expansion x = {pair,
                         {pair.top[0] + raised_by(args), pair.top[1] + raised_by(args)},
                         kp_grid_degree(&args, &args.tasks[task]),
                         alpha};
    __syncthreads();
    for (int axis = threadIdx.z; axis < 3; axis += SIDE)
        for (int a = threadIdx.y; a <= x.top[0]; a += SIDE)
            for (int b = threadIdx.x; b <= x.top[1]; b += SIDE)
                fill_row(x, axis, a, b);
    __syncthreads();
    return x;
}

/* Calls visit(a, b, position in the task's block, whether it is active) for this thread's pairs. */
template <typename Visit>
__device__ void each_pair(const shell_pair &pair, Visit visit)
{
    const int columns = kp_grid_triples(pair.top[0]);
    for (int i = thread_rank(); i < columns * kp_grid_triples(pair.top[1]); i += THREADS)
        visit(TABLES.triples[i % columns], TABLES.triples[i / columns], i,
              i % columns >= kp_grid_triples(pair.least[0] - 1) &&
                  i / columns >= kp_grid_triples(pair.least[1] - 1));
}

/* Calls visit(triple, factor) for the terms of a primitive's derivative along an axis. */
template <typename Visit>
__device__ void each_slope(const triple &a, int axis, double zeta, Visit visit)
{
    for (int step = a.of[axis] ? -1 : 1; step <= 1; step += 2)
        visit(a.moved(axis, step), step < 0 ? a.of[axis] : -2 * zeta);
}

/* Calls visit(a, b, factor) for the products of primitives that make up F_ab. */
template <typename Visit>
__device__ void each_term(int func, const shell_pair &pair, const triple &a, const triple &b,
                          Visit visit)
{
    if (func != KP_GRID_TAU) {
        visit(a, b, 1.0);
        return;
    }
#pragma unroll 1
    for (int axis = 0; axis < 3; axis++)
        each_slope(a, axis, pair.zeta[0], [&](const triple &new_a, double by_a) {
            each_slope(b, axis, pair.zeta[1], [&](const triple &new_b, double by_b) {
                visit(new_a, new_b, by_a * by_b / 2);
            });
        });
}

__device__ inline void block_to_cab(int func, const expansion &x, const double *block, double *cab)
{
    for (int i = thread_rank(); i < x.side(0) * x.side(1); i += THREADS)
        cab[i] = 0;
    __syncthreads();
    each_pair(x.pair, [&](const triple &a, const triple &b, int position, bool active) {
        if (active)
            each_term(func, x.pair, a, b, [&](const triple &u, const triple &v, double factor) {
                atomicAdd(&cab[v.position() * x.side(0) + u.position()], factor * block[position]);
            });
    });
    __syncthreads();
}

__device__ inline void cab_to_cxyz(const expansion &x, const double *cab, double scale,
                                   double *cxyz)
{
    for (int i = thread_rank(); i < kp_grid_triples(x.degree); i += THREADS) {
        const triple k = TABLES.triples[i];
        double sum = 0;
        for (int b = 0; b < x.side(1); b++)
            for (int a = 0; a < x.side(0); a++)
                sum += x.product(TABLES.triples[a], TABLES.triples[b], k) * cab[b * x.side(0) + a];
        cxyz[i] = scale * sum;
    }
    __syncthreads();
}

__device__ inline void cxyz_to_cab(const expansion &x, const double *cxyz, double *cab)
{
    for (int b = thread_rank() / 8; b < x.side(1); b += THREADS / 8)
        for (int a = thread_rank() % 8; a < x.side(0); a += 8) {
            double sum = 0;
            for (int i = 0; i < kp_grid_triples(x.degree); i++)
                sum += x.product(TABLES.triples[a], TABLES.triples[b], TABLES.triples[i]) * cxyz[i];
            cab[b * x.side(0) + a] = sum;
        }
    __syncthreads();
}

__device__ inline void cab_to_block(int func, const expansion &x, const double *cab, double *block)
{
    each_pair(x.pair, [&](const triple &a, const triple &b, int position, bool active) {
        double sum = 0;
        if (active)
            each_term(func, x.pair, a, b, [&](const triple &u, const triple &v, double factor) {
                sum += factor * cab[v.position() * x.side(0) + u.position()];
            });
        block[position] = sum;
    });
}

} // namespace

#endif
