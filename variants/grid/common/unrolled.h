/* The transforms between pair blocks and polynomials for s, p and d shells. A thread takes a task,
 * and each pair of momenta has its own straight-line code, with everything in registers.
 *
 * A row of a pair block is a polynomial in r - A. A Taylor shift makes it one in d = r - P, and it
 * is then multiplied by the row's monomial in r - B, which has at most four terms in d. */
#ifndef VARIANTS_GRID_COMMON_UNROLLED_H
#define VARIANTS_GRID_COMMON_UNROLLED_H

#include "kernproof/device/chain.h"
#include "variants/grid/common/pair.h"

namespace
{

constexpr int UNROLLED_MOMENTUM = 2;
constexpr int UNROLLED_THREADS = 256;

inline bool fits_unrolled(const kp_grid_args *args)
{
    return args->func == KP_GRID_DENSITY && !args->with_forces &&
           max(args->totals.la_max, args->totals.lb_max) <= UNROLLED_MOMENTUM;
}

/* Calls visit(x, y, z) for the exponent triples of at most a degree, unrolled. */
template <int Degree, typename Visit>
__device__ __forceinline__ void each_triple(Visit visit)
{
#pragma unroll
    for (int degree = 0; degree <= Degree; degree++)
#pragma unroll
        for (int row = 0; row <= Degree; row++)
#pragma unroll
            for (int z = 0; z <= Degree; z++)
                if (z <= row && row <= degree)
                    visit(degree - row, row - z, z);
}

/* From coefficients of powers of d + shift to those of powers of d, by Horner's rule along each
 * axis; or the transpose. A quadratic lowers its powers 2, 1 and 2 in turn, which reads the same
 * backward. */
template <int L, bool Transposed>
__device__ __forceinline__ void taylor_shift(double *row, const double shift[3])
{
    static_assert(L <= 2);
#pragma unroll
    for (int c = 0; c < 3; c++)
#pragma unroll
        for (int step = 0; step < triangle(L); step++) {
            const int power = L == 2 && step != 1 ? 2 : 1;
            each_triple<L>([&](int x, int y, int z) {
                if ((c == 0 ? x : c == 1 ? y : z) != power)
                    return;
                double &upper = row[kp_grid_position(x, y, z)];
                double &lower = row[kp_grid_position(x - (c == 0), y - (c == 1), z - (c == 2))];
                if (Transposed)
                    upper += shift[c] * lower;
                else
                    lower += shift[c] * upper;
            });
        }
}

/* The coefficient of d^kept in (d + shift)^power. */
__device__ __forceinline__ double binomial_term(int power, int kept, double shift)
{
    return kept == power ? 1 : kept + 1 == power ? power * shift : shift * shift;
}

/* Calls visit(position in the row, position in the polynomial, factor) for the products of a row's
 * monomials in d with the terms of (r - B)^b. */
template <int La, int Lb, typename Visit>
__device__ __forceinline__ void each_product_term(const shell_pair &pair, int bx, int by, int bz,
                                                  Visit visit)
{
    each_triple<Lb>([&](int i, int j, int k) {
        if (i > bx || j > by || k > bz)
            return;
        const double factor = binomial_term(bx, i, pair.shift[1][0]) *
                              binomial_term(by, j, pair.shift[1][1]) *
                              binomial_term(bz, k, pair.shift[1][2]);
        each_triple<La>([&](int x, int y, int z) {
            visit(kp_grid_position(x, y, z), kp_grid_position(x + i, y + j, z + k), factor);
        });
    });
}

template <int L>
constexpr int TRIPLES = (L + 1) * (L + 2) * (L + 3) / 6;

template <int La, int Lb>
__device__ __forceinline__ void expand_pairs(const shell_pair &pair, double scale,
                                             const double *__restrict__ block,
                                             double *__restrict__ out)
{
    double polynomial[TRIPLES<La + Lb>] = {};
    each_triple<Lb>([&](int bx, int by, int bz) {
        const double *given = block + kp_grid_position(bx, by, bz) * TRIPLES<La>;
        double row[TRIPLES<La>];
        each_triple<La>([&](int x, int y, int z) {
            const bool active = x + y + z >= pair.least[0] && bx + by + bz >= pair.least[1];
            row[kp_grid_position(x, y, z)] = active ? given[kp_grid_position(x, y, z)] : 0;
        });
        taylor_shift<La, false>(row, pair.shift[0]);
        each_product_term<La, Lb>(pair, bx, by, bz, [&](int a, int k, double factor) {
            polynomial[k] += factor * row[a];
        });
    });
#pragma unroll
    for (int k = 0; k < TRIPLES<La + Lb>; k++)
        out[k] = scale * polynomial[k];
}

template <int La, int Lb>
__device__ __forceinline__ void
contract_pairs(const shell_pair &pair, const double *__restrict__ given, double *__restrict__ block)
{
    double moments[TRIPLES<La + Lb>];
#pragma unroll
    for (int k = 0; k < TRIPLES<La + Lb>; k++)
        moments[k] = pair.prefactor * given[k];
    each_triple<Lb>([&](int bx, int by, int bz) {
        double row[TRIPLES<La>] = {};
        each_product_term<La, Lb>(
            pair, bx, by, bz, [&](int a, int k, double factor) { row[a] += factor * moments[k]; });
        taylor_shift<La, true>(row, pair.shift[0]);
        double *out = block + kp_grid_position(bx, by, bz) * TRIPLES<La>;
        each_triple<La>([&](int x, int y, int z) {
            const bool active = x + y + z >= pair.least[0] && bx + by + bz >= pair.least[1];
            out[kp_grid_position(x, y, z)] = active ? row[kp_grid_position(x, y, z)] : 0;
        });
    });
}

/* A kind of task is a pair of momenta. */
constexpr int KINDS = (UNROLLED_MOMENTUM + 1) * (UNROLLED_MOMENTUM + 1);

/* Calls visit(la_max, lb_max) with both as constants. */
template <int Kind = 0, typename Visit>
__device__ __forceinline__ void with_momenta(const shell_pair &pair, Visit visit)
{
    constexpr int LA = Kind / (UNROLLED_MOMENTUM + 1), LB = Kind % (UNROLLED_MOMENTUM + 1);
    if (pair.top[0] == LA && pair.top[1] == LB)
        visit(std::integral_constant<int, LA>{}, std::integral_constant<int, LB>{});
    else if constexpr (Kind + 1 < KINDS)
        with_momenta<Kind + 1>(pair, visit);
}

/* This thread's task, which may be past the last. The block sorts its tasks by kind, so that a warp
 * meets few. */
__device__ inline int64_t task_by_kind(const kp_grid_task *tasks, int64_t n)
{
    KP_SHARED(counts, int[KINDS + 1]);
    KP_SHARED(order, int[UNROLLED_THREADS]);
    const int64_t own = kp_thread_index();
    const int kind =
        own < n ? static_cast<int>(tasks[own].la_max * (UNROLLED_MOMENTUM + 1) + tasks[own].lb_max)
                : KINDS;
    if (threadIdx.x <= KINDS)
        counts[threadIdx.x] = 0;
    __syncthreads();
    int rank = atomicAdd(&counts[kind], 1);
    __syncthreads();
#pragma unroll
    for (int other = 0; other < KINDS; other++)
        rank += other < kind ? counts[other] : 0;
    order[rank] = static_cast<int>(threadIdx.x);
    __syncthreads();
    return own - threadIdx.x + order[threadIdx.x];
}

/* From pair blocks to polynomials if `Forward`, else from moments to pair blocks. Task t's
 * polynomial begins at starts[t]. It may be chained to a kernel that writes none of its arrays. */
template <bool Forward>
__global__ void __launch_bounds__(UNROLLED_THREADS, 2)
    transform_unrolled(const kp_grid_task *__restrict__ tasks, int64_t n,
                       const int64_t *__restrict__ offsets, const int64_t *__restrict__ starts,
                       const double *__restrict__ in, double *__restrict__ out)
{
    kp_chain_release();
    const int64_t t = task_by_kind(tasks, n);
    if (t >= n)
        return;
    const double *from = in + (Forward ? offsets : starts)[t];
    double *to = out + (Forward ? starts : offsets)[t];
    const shell_pair pair = pair_of(tasks[t]);
    const double scale = tasks[t].rscale * pair.prefactor;
    with_momenta(pair, [&](auto la, auto lb) {
        constexpr int LA = decltype(la)::value, LB = decltype(lb)::value;
        if constexpr (Forward)
            expand_pairs<LA, LB>(pair, scale, from, to);
        else
            contract_pairs<LA, LB>(pair, from, to);
    });
    if (t == 0)
        kp_chain_wait();
}

template <bool Forward>
kp_status launch_unrolled(const kp_grid_args *args, const int64_t *starts, const double *in,
                          double *out, const kp_context *context)
{
    return kp_launch(transform_unrolled<Forward>, kp_ceil_div(args->n, UNROLLED_THREADS),
                     UNROLLED_THREADS, 0, context, args->tasks, args->n, args->offsets, starts, in,
                     out);
}

} // namespace

#endif
