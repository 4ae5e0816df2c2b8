/* The transforms between pair blocks and polynomials, by nested loops that each contract one axis
 * with its table. A team takes a task, and no two of its lanes write the same output. */
#ifndef VARIANTS_GRID_COMMON_FACTORED_H
#define VARIANTS_GRID_COMMON_FACTORED_H

#include "variants/grid/common/teams.h"

namespace
{

/* Calls visit(position in the pair block, az, bz) for the active pairs that have these powers of x
 * and y. */
template <typename Visit>
__device__ void each_z_pair(const team &t, int ax, int ay, int bx, int by, Visit visit)
{
    const shell_pair &pair = t.pair;
    const int columns = kp_grid_triples(pair.top[0]);
#pragma unroll 1
    for (int az = max(0, pair.least[0] - ax - ay); az <= pair.top[0] - ax - ay; az++) {
        const int column = kp_grid_position(ax, ay, az);
#pragma unroll 1
        for (int bz = max(0, pair.least[1] - bx - by); bz <= pair.top[1] - bx - by; bz++)
            visit(kp_grid_position(bx, by, bz) * columns + column, az, bz);
    }
}

/* Calls visit(kx, ky, position) for this lane's coefficients up to a power of x and a degree. */
template <typename Visit>
__device__ void each_own(const team &t, int last_x, int degree, Visit visit)
{
#pragma unroll 1
    for (int kx = 0; kx <= min(last_x, degree - t.lane); kx++)
#pragma unroll 1
        for (int ky = 0, position = kp_grid_position(kx, 0, t.lane); kx + ky + t.lane <= degree;
             ky++) {
            visit(kx, ky, position);
            position += triangle(kx + ky + t.lane + 1) + ky + t.lane + 1;
        }
}

/* Adds `factor` times the block's expansion to the team's polynomial. Lane k owns the coefficients
 * whose power of z is k. */
__device__ inline void add_expansion(const team &t, const double *__restrict__ block, double factor)
{
    const int last_y = t.degree - t.lane;
    double by_y[KP_GRID_MAX_DEGREE + 1];
#pragma unroll 1
    for (int ax = 0; ax <= t.pair.top[0] && last_y >= 0; ax++)
#pragma unroll 1
        for (int bx = 0; bx <= t.pair.top[1]; bx++) {
#pragma unroll 1
            for (int ky = 0; ky <= last_y; ky++)
                by_y[ky] = 0;
#pragma unroll 1
            for (int ay = 0; ay <= t.pair.top[0] - ax; ay++)
#pragma unroll 1
                for (int by = 0; by <= t.pair.top[1] - bx; by++) {
                    double sum = 0;
                    each_z_pair(t, ax, ay, bx, by, [&](int position, int az, int bz) {
                        sum += block[position] * t.along[2].at(az, bz)[t.lane];
                    });
                    const double *y = t.along[1].at(ay, by);
#pragma unroll 1
                    for (int ky = 0; ky <= min(last_y, ay + by + t.along[1].raised); ky++)
                        by_y[ky] += y[ky] * sum;
                }
            const double *x = t.along[0].at(ax, bx);
            each_own(t, ax + bx + t.along[0].raised, t.degree, [&](int kx, int ky, int position) {
                t.polynomial[position] += factor * x[kx] * by_y[ky];
            });
        }
}

/* The transpose of add_expansion, for the pairs that have these powers of x. Unless `adding`, it
 * overwrites those that are active. */
__device__ inline void contract_moments(const team &t, int ax, int bx,
                                        const double *__restrict__ moments, double factor,
                                        bool adding, double *block)
{
    const int left = t.pair.top[0] - ax + t.pair.top[1] - bx + t.along[2].raised;
    double by_yz[triangle(KP_GRID_MAX_DEGREE + 1)]; /* the power (y, z) is at triangle(y + z) + z */
    double by_z[KP_GRID_MAX_DEGREE + 1];
    const double *x = t.along[0].at(ax, bx);
#pragma unroll 1
    for (int row = 0, i = 0; row <= left + t.along[1].raised; row++)
#pragma unroll 1
        for (; i < triangle(row + 1); i++) {
            double sum = 0;
#pragma unroll 1
            for (int kx = 0; kx <= ax + bx + t.along[0].raised; kx++)
                sum += x[kx] * moments[kp_grid_triples(kx + row - 1) + i];
            by_yz[i] = factor * sum;
        }
#pragma unroll 1
    for (int ay = 0; ay <= t.pair.top[0] - ax; ay++)
#pragma unroll 1
        for (int by = 0; by <= t.pair.top[1] - bx; by++) {
            const double *y = t.along[1].at(ay, by);
#pragma unroll 1
            for (int kz = 0; kz <= left - ay - by; kz++) {
                double sum = 0;
#pragma unroll 1
                for (int ky = 0; ky <= ay + by + t.along[1].raised; ky++)
                    sum += y[ky] * by_yz[triangle(ky + kz) + kz];
                by_z[kz] = sum;
            }
            each_z_pair(t, ax, ay, bx, by, [&](int position, int az, int bz) {
                const double *z = t.along[2].at(az, bz);
                double sum = adding ? block[position] : 0;
#pragma unroll 1
                for (int kz = 0; kz <= az + bz + t.along[2].raised; kz++)
                    sum += z[kz] * by_z[kz];
                block[position] = sum;
            });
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
    each_task(args, plan, [&](team &t) {
        expand(t, args.func, blocks + args.offsets[t.task], args.tasks[t.task].rscale);
        __syncwarp();
        double *polynomial = out + starts[t.task];
        for (int i = t.lane; t.writes && i < kp_grid_triples(t.degree); i += t.lanes)
            polynomial[i] = t.polynomial[i];
        __syncwarp();
    });
}

template <typename = void>
__global__ void moments_to_pairs(const __grid_constant__ kp_grid_args args, team_plan plan,
                                 const double *moments, const int64_t *starts, double *blocks)
{
    each_task(args, plan, [&](team &t) {
        double *block = blocks + args.offsets[t.task];
        if (t.writes && t.pair.least[0] + t.pair.least[1] > 0)
            for (int i = t.lane, pairs = kp_grid_pairs(&args.tasks[t.task]); i < pairs;
                 i += t.lanes)
                block[i] = 0;
        const double *own = moments + starts[t.task];
        each_product(t, args.func, -1, -1, [&](double weight, bool adding) {
            const int side = t.pair.top[0] + 1;
            for (int i = t.lane; t.writes && i < side * (t.pair.top[1] + 1); i += t.lanes)
                contract_moments(t, i % side, i / side, own, weight, adding, block);
        });
    });
}

/* A force is the polynomial of a derivative against the moments. Its part of the virial takes the
 * moments one power higher, since r - A is d + P - A. `virials` is [n, 3, 3]. */
template <typename = void>
__global__ void moments_to_forces(const __grid_constant__ kp_grid_args args, team_plan plan,
                                  const double *moments, const int64_t *starts, double *virials)
{
    each_task(args, plan, [&](team &t) {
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
                if (t.writes && t.lane == 0)
                    args.forces[(t.task * 2 + side) * 3 + j] = force;
            }
#pragma unroll
            for (int i = 0; i < 3; i++) {
                const double total = t.sum(virial[i]);
                if (t.writes && t.lane == 0)
                    virials[(t.task * 3 + i) * 3 + j] = total;
            }
        }
    });
}

} // namespace

#endif
