/* A thread's points of a task, and the monomials at them. */
#ifndef VARIANTS_GRID_NAIVE_POINTS_H
#define VARIANTS_GRID_NAIVE_POINTS_H

#include "kernels/grid/box.h"
#include "variants/grid/naive/blocks.h"

namespace
{

constexpr int SPELT_OUT = 9 * BATCH; /* monomials: all to degree 6 */
constexpr tables SPELLING = make_tables();

/* Calls visit(local index, offset from the centre in steps, what is left of the squared radius) for
 * this thread's points along axis E. The orthorhombic rule bounds the loop; the ball is tested
 * later. */
template <int E, typename Visit>
__device__ void along_axis(const kp_grid_frame &frame, const kp_grid_box &box, int thread,
                           double left, Visit visit)
{
    const kp_grid_span &span = box.along[E];
    const int margin = box.stepped ? -span.first - kp_grid_reach(&frame, E, left) : 0;
    int stored = span.stored + margin + thread;
    for (int i = margin + thread; i < span.count - margin; i += SIDE, stored += SIDE) {
        while (stored >= frame.period[E])
            stored -= frame.period[E];
        const double length = kp_grid_fold(span.first + i) * frame.dh[E][E];
        if (stored >= span.low && stored <= span.high)
            visit(stored, span.first + i - span.fraction, left - length * length);
    }
}

/* Calls visit(index in the grid, r - P, its exponential) for this thread's points. */
template <typename Visit>
__device__ void each_point(const kp_grid_frame &frame, const kp_grid_box &box, Visit visit)
{
    along_axis<2>(frame, box, threadIdx.z, box.radius2, [&](int k, double z, double in_plane) {
        along_axis<1>(frame, box, threadIdx.y, in_plane, [&](int j, double y, double in_row) {
            along_axis<0>(frame, box, threadIdx.x, in_row, [&](int i, double x, double) {
                double d[3];
#pragma unroll
                for (int c = 0; c < 3; c++)
                    d[c] = z * frame.dh[2][c] + y * frame.dh[1][c] + x * frame.dh[0][c];
                const double distance2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
                if (box.stepped || distance2 <= box.radius2)
                    visit((k * frame.points[1] + j) * frame.points[0] + i, d,
                          exp(-box.exponent * distance2));
            });
        });
    });
}

template <int Power>
__device__ double raised(double x)
{
    if constexpr (Power == 0)
        return 1;
    else
        return raised<Power - 1>(x) * x;
}

/* Calls visit(position, monomial) for the positions from First on that are under End and `end`. Low
 * degrees are spelt out at compile time, and the others looked up. */
template <int First, int End, typename Visit>
__device__ void each_spelt_out(int end, const double d[3], Visit visit)
{
    if constexpr (First < End) {
        constexpr triple K = SPELLING.triples[First];
        if (First >= end)
            return;
        visit(First, raised<K.of[2]>(d[2]) * raised<K.of[1]>(d[1]) * raised<K.of[0]>(d[0]));
        each_spelt_out<First + 1, End>(end, d, visit);
    }
}

__device__ inline double monomial(const triple &k, const double d[3])
{
    double product = 1;
#pragma unroll
    for (int c = 0; c < 3; c++)
#pragma unroll 1
        for (int i = 0; i < k.of[c]; i++)
            product *= d[c];
    return product;
}

} // namespace

#endif
