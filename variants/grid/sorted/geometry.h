/* The cell and a task as the `sorted` kernels see them, and the two rules for a task's points.
 *
 * The Gaussian is always written with one factor for each axis, which a kernel tabulates. On an
 * orthorhombic cell it is their product. On a skew one, with s = zx x + zy y (see `lattice`), it is
 *
 *     exp(-p (aside2 + zz s^2)) * exp(-2 p zz s)^z * exp(-p zz z^2)
 *
 * So a column takes one exponential to start, and then one multiplication a point by a ratio. The
 * factors along x and y are those of the ratio.
 */
#ifndef VARIANTS_GRID_SORTED_GEOMETRY_H
#define VARIANTS_GRID_SORTED_GEOMETRY_H

#include "variants/grid/common/walk.h"

namespace
{

constexpr int TOP_DEGREE = 4;
constexpr int TOP_REACH = 29; /* in steps along any axis */
constexpr int LOWEST_INDEX = 2 * KP_GRID_MAX_REACH;

/* Lengths in floats count shortest steps, and serve only to bound a task's points. */
struct geometry {
    lattice cell;
    double gram[3][3];           /* the dot products of the steps */
    double square[3], linear[3]; /* an axis's factor is exp(-p at (square at + linear)) */
    double shortest;
    float metric[3][3];
    float density[3];                         /* steps along each axis, for a radius of 1 */
    unsigned whole_periods[3], per_period[3]; /* for `wrapped` */
};

inline geometry geometry_of(const kp_grid_frame &frame)
{
    geometry g = {lattice_of(frame)};
    for (int e = 0; e < 3; e++)
        for (int f = 0; f < 3; f++)
            for (int c = 0; c < 3; c++)
                g.gram[e][f] += frame.dh[e][c] * frame.dh[f][c];
    g.shortest = sqrt(fmin(g.gram[0][0], fmin(g.gram[1][1], g.gram[2][2])));
    for (int e = 0; e < 3; e++) {
        g.square[e] = frame.diagonal ? 1 : e == 2 ? g.cell.zz : 0;
        g.linear[e] = e == 2 ? 0 : 2 * g.cell.zz * (e == 0 ? g.cell.zx : g.cell.zy);
        g.whole_periods[e] =
            static_cast<unsigned>(kp_ceil_div(LOWEST_INDEX, frame.period[e]) * frame.period[e]);
        g.per_period[e] = UINT32_MAX / frame.period[e];
        g.density[e] = static_cast<float>(g.shortest * kp_grid_density(&frame, e));
        for (int f = 0; f < 3; f++)
            g.metric[e][f] = static_cast<float>(g.gram[e][f] / (g.shortest * g.shortest));
    }
    return g;
}

/* Axis e's factor is exp(-p times this). */
template <bool Skew>
__device__ __forceinline__ double axis_exponent(const geometry &g, int e, double at)
{
    return at * (Skew ? g.square[e] * at + g.linear[e] : at);
}

/* Under the orthorhombic rule the radius is a whole number. */
struct alignas(16) ball {
    int corner[3]; /* the local index of C */
    float radius;
};

struct alignas(16) sorted_task {
    ball bounds;
    double fraction[3], exponent;
    double radius2;
    int64_t polynomial; /* 8 times its start, plus its degree: bit fields compile badly */

    __device__ int64_t start() const
    {
        return polynomial >> 3;
    }
    __device__ int degree() const
    {
        return static_cast<int>(polynomial & 7);
    }
};

/* Offsets from -reach to reach + 1 hold all of a task's points. */
__device__ inline int reach_of(const geometry &g, float radius, int e)
{
    return static_cast<int>(radius * g.density[e] + 0.02F);
}

/* The index modulo the period, with no division. The index is at least -LOWEST_INDEX. */
__device__ __forceinline__ int wrapped(const geometry &g, int e, int index)
{
    const unsigned period = g.cell.period[e];
    const unsigned raised = index + g.whole_periods[e];
    const unsigned rest = raised - __umulhi(raised, g.per_period[e]) * period; /* under twice it */
    return static_cast<int>(min(rest, rest - period));
}

/* The orthorhombic rule depends on a task through its radius alone, so each operation tabulates it
 * once for all tasks, for this many folded offsets along an axis. */
constexpr int FOLDED_OFFSETS = 32;

__device__ inline bool rule_keeps(const kp_grid_frame &frame, double left, int x, int y, int z)
{
    const int folded[3] = {x, y, z};
    bool kept = true;
#pragma unroll
    for (int e = 2; e >= 0; e--) {
        const double length = folded[e] * frame.dh[e][e];
        kept = kept && folded[e] <= kp_grid_reach(&frame, e, left);
        left = kp_grid_unfused(left, -length, length);
    }
    return kept;
}

/* How many folded offsets along an axis (1 or 2) the rule keeps, given those along x and along the
 * third axis. By bisection. */
template <int Axis>
__device__ int kept_along(const kp_grid_frame &frame, int radius, int x, int other)
{
    const double length = radius * fmin(frame.dh[0][0], fmin(frame.dh[1][1], frame.dh[2][2]));
    int count = 0;
    for (int step = FOLDED_OFFSETS / 2; step > 0 && max(x, other) <= radius; step /= 2) {
        const int last = count + step - 1;
        if (rule_keeps(frame, length * length, x, Axis == 1 ? last : other,
                       Axis == 1 ? other : last))
            count += step;
    }
    return count;
}

/* A column of a skew cell, at the coordinates x and y. */
struct skew_column {
    double aside2, shear; /* the squared distance from the centre, and s */
    int low, high;        /* the offsets along z that lie in the ball */

    __device__ skew_column(const lattice &cell, double radius2, double fraction, double x, double y)
    {
        const double across = cell.xx * x;
        const double along = cell.yx * x + cell.yy * y;
        aside2 = across * across + along * along;
        shear = cell.zx * x + cell.zy * y;
        const double room = (radius2 - aside2) * cell.per_zz;
        const double half = sqrt(room > 0 ? room : 1);
        low = __double2int_ru(fraction - shear - half);
        high = room > 0 ? __double2int_rd(fraction - shear + half) : low - 1;
    }

    /* The Gaussian at z, without z's own factor, is exp(-p times this). */
    __device__ double exponent_at(const lattice &cell, double z) const
    {
        return aside2 + cell.zz * shear * (shear + 2 * z);
    }
};

/* Tells ptxas that all lanes have this value, so that it keeps the value in a uniform register and
 * knows that branches on it do not diverge. */
__device__ __forceinline__ int uniform(int value)
{
#if KP_DEVICE_SM >= 80
    return __reduce_max_sync(KP_ALL_LANES, value);
#else
    return value;
#endif
}

/* Calls visit(the degree as a constant). */
template <int Degree = 0, typename Visit>
__device__ __forceinline__ void with_degree(int degree, Visit visit)
{
    if (Degree == TOP_DEGREE || degree == Degree)
        visit(std::integral_constant<int, Degree>{});
    else if constexpr (Degree < TOP_DEGREE)
        with_degree<Degree + 1>(degree, visit);
}

} // namespace

#endif
