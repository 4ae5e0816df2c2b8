/* How a warp goes over one task's points.
 *
 * Its lanes take 8 x 4 neighbouring columns and step along them (axis 2) together, so each
 * access covers four short rows of the grid. A lane keeps its x for a whole strip of columns and
 * its y for a whole column, so a visitor contracts the polynomial one axis at a time. On a diagonal
 * cell the Gaussian is a product of three factors, one for each axis. On any other, the polynomial
 * is in lattice coordinates, and two multiplications carry the Gaussian from a point to the next.
 */
#ifndef VARIANTS_GRID_COMMON_WALK_H
#define VARIANTS_GRID_COMMON_WALK_H

#include "kernels/grid/box.h"
#include "kernproof/device/warp.h"
#include "variants/grid/common/pair.h"

namespace
{

constexpr int WIDE = 8, DEEP = 4;
constexpr int TABLE_SIZE = 64; /* a longer box is taken in parts */

/* The cell, as a walk needs it. Polynomials are in the coordinates `unit` times the offset in
 * steps. With x and y such coordinates and z in steps,
 *
 *     |d|^2 = (xx x)^2 + (yx x + yy y)^2 + zz (z + zx x + zy y)^2
 */
struct lattice {
    int period[3], stride[3];
    double unit[3];
    double xx, yx, yy, zx, zy, zz, per_zz;
    double pitch[2]; /* one over the diagonal of dh_inv */
};

inline lattice lattice_of(const kp_grid_frame &frame)
{
    lattice cell = {{frame.period[0], frame.period[1], frame.period[2]},
                    {1, frame.points[0], frame.points[0] * frame.points[1]}};
    long double gram[3][3] = {};
    for (int e = 0; e < 3; e++) {
        cell.unit[e] = frame.diagonal ? frame.dh[e][e] : 1;
        for (int f = 0; f < 3; f++)
            for (int c = 0; c < 3; c++)
                gram[e][f] += static_cast<long double>(frame.dh[e][c]) * frame.dh[f][c];
    }
    const long double zx = gram[0][2] / gram[2][2];
    const long double zy = gram[1][2] / gram[2][2];
    const long double yy = sqrtl(gram[1][1] - zy * gram[1][2]);
    const long double yx = (gram[0][1] - zx * gram[1][2]) / yy;
    cell.xx = static_cast<double>(sqrtl(gram[0][0] - zx * gram[0][2] - yx * yx) / cell.unit[0]);
    cell.yx = static_cast<double>(yx);
    cell.yy = static_cast<double>(yy / cell.unit[1]);
    cell.zx = static_cast<double>(zx);
    cell.zy = static_cast<double>(zy);
    cell.zz = static_cast<double>(gram[2][2]);
    cell.per_zz = static_cast<double>(1 / gram[2][2]);
    for (int e = 0; e < 2 && frame.diagonal; e++)
        cell.pitch[e] = 1 / frame.dh_inv[e][e];
    return cell;
}

/* Narrows the window, and trims both ends of the span to it. The count may become 0 or less. */
__device__ inline kp_grid_span clipped(kp_grid_span span, int low, int high, int period)
{
    span.low = max(span.low, low);
    span.high = min(span.high, high);
    const int last = (span.stored + span.count - 1) % period;
    const int head = span.stored < span.low    ? span.low - span.stored
                     : span.stored > span.high ? span.low + period - span.stored
                                               : 0;
    const int tail = last > span.high  ? last - span.high
                     : last < span.low ? last + period - span.high
                                       : 0;
    span.first += head;
    span.stored = head ? span.low : span.stored;
    span.count = span.low > span.high ? 0 : span.count - head - tail;
    return span;
}

/* A region says which part of the grid a walk covers, what each axis adds to a point's place, and
 * how many lanes of the first strip stay idle. */
struct whole_grid {
    __device__ int lead(const kp_grid_span &) const
    {
        return 0;
    }
    __device__ kp_grid_span narrow(const lattice &, const kp_grid_span &span, int) const
    {
        return span;
    }
    __device__ int place(const lattice &cell, int e, int stored) const
    {
        return stored * cell.stride[e];
    }
};

/* A coordinate along one axis, and on a diagonal cell that axis's factor of the Gaussian. */
struct alignas(16) axis_point {
    double at, weight;
};

/* What a warp keeps in shared memory. The points along y come first, then those along z. A dropped
 * point's place is -1. */
struct axis_tables {
    axis_point axis_points[2 * TABLE_SIZE];
    int places[2 * TABLE_SIZE];
    kp_grid_box box; /* narrowed to the region */
};

template <bool Diagonal>
__device__ axis_point axis_point_at(const kp_grid_span &span, int i, double unit, double exponent)
{
    const double at = (span.first + i - span.fraction) * unit;
    return {at, Diagonal ? exp(-exponent * at * at) : 1};
}

template <typename Region>
__device__ int place_at(const lattice &cell, const Region &region, const kp_grid_span &span, int e,
                        int i)
{
    const int stored =
        static_cast<unsigned>(span.stored + i) % static_cast<unsigned>(cell.period[e]);
    const bool kept = i < span.count && stored >= span.low && stored <= span.high;
    return kept ? region.place(cell, e, stored) : -1;
}

/* The part of the box along y or z that is in the tables. */
struct segment {
    int from, count;
};

__device__ inline segment segment_of(const kp_grid_span &span, int from)
{
    return {from, min(span.count - from, TABLE_SIZE)};
}

/* One lane's column. Its points are `low` to `high`, and the warp's `start` to `end`. */
template <bool Diagonal>
struct column {
    const axis_point *axis_points;
    const int *places;
    int place;
    int low, high, start, end;
    double gaussian, ratio, curvature; /* at `low`, unless the cell is diagonal */

    /* Calls visit(the z coordinate, the weight, the place, whether this lane has the point). */
    template <int Unroll, typename Visit>
    __device__ void walk_z(Visit visit)
    {
#pragma unroll Unroll
        for (int k = start; k <= end; k++) {
            const axis_point own = axis_points[k];
            const int above = places[k];
            const bool within = k >= low && k <= high;
            visit(own.at, Diagonal ? own.weight : gaussian, place + above, within && above >= 0);
            if (!Diagonal && within) {
                gaussian *= ratio;
                ratio *= curvature;
            }
        }
    }
};

/* Under the orthorhombic rule, the greatest folded offset along z in a column, or -1. The rule asks
 * that each offset is within the reach that the axes above leave it; this is the same, squared. */
__device__ inline int stepped_reach(const lattice &cell, double radius2, int x_offset, int y_offset)
{
    const int folded_x = kp_grid_fold(x_offset);
    const int folded_y = kp_grid_fold(y_offset);
    const double x = (folded_x - KP_GRID_ALLOWANCE) * cell.pitch[0];
    const double y =
        folded_x ? folded_y * cell.unit[1] : (folded_y - KP_GRID_ALLOWANCE) * cell.pitch[1];
    const double taken = folded_x ? x * x + y * y : folded_y ? y * y : -radius2;
    const double room = (radius2 - taken) * cell.per_zz;
    const int nearest = __float2int_rn(sqrtf(fmaxf(static_cast<float>(room), 0)));
    return nearest - (nearest * nearest > room);
}

/* Finds a column's points within the ball, and starts the recurrence at the lowest. `first` is the
 * offset of point 0. */
template <bool Diagonal>
__device__ void enter_ball(column<Diagonal> &c, const lattice &cell, const kp_grid_box &box,
                           int first, double x, double y)
{
    const double across = cell.xx * x;
    const double along = cell.yx * x + cell.yy * y;
    const double aside2 = across * across + along * along;
    const double room = (box.radius2 - aside2) * cell.per_zz;
    const double middle = box.along[2].fraction - (cell.zx * x + cell.zy * y);
    const double half = sqrt(room > 0 ? room : 1);
    c.low = max(0, __double2int_ru(middle - half) - first);
    c.high = room > 0 ? __double2int_rd(middle + half) - first : -1;
    if constexpr (!Diagonal) {
        const double height = c.low <= c.high ? first + c.low - middle : 0;
        c.gaussian = exp(-box.exponent * (aside2 + cell.zz * height * height));
        c.ratio = exp(-box.exponent * cell.zz * (2 * height + 1));
    }
}

template <typename Region>
__device__ void fetch_box(axis_tables &table, const lattice &cell, const Region &region,
                          const kp_grid_box &box)
{
    __syncwarp();
    if (const int e = kp_lane(); e < 3) {
        table.box.along[e] = region.narrow(cell, box.along[e], e);
    } else if (e == 3) {
        table.box.exponent = box.exponent;
        table.box.radius2 = box.radius2;
        table.box.stepped = box.stepped;
    }
    __syncwarp();
}

template <bool Diagonal, typename Region>
__device__ void fill_axis_tables(axis_tables &table, const lattice &cell, const Region &region,
                                 segment y, segment z)
{
    __syncwarp();
#pragma unroll 1
    for (int i = kp_lane(); i < y.count + z.count; i += 32) {
        const bool is_y = i < y.count;
        const kp_grid_span &span = table.box.along[is_y ? 1 : 2];
        const int own = is_y ? y.from + i : z.from + i - y.count;
        table.axis_points[i] = axis_point_at<Diagonal>(
            span, own, is_y ? cell.unit[1] : cell.unit[2], table.box.exponent);
        table.places[i] = place_at(cell, region, span, is_y ? 1 : 2, own);
    }
    __syncwarp();
}

/* The columns of one strip. `x_place` is -1 in a lane that has none. */
template <bool Diagonal, typename Visitor>
__device__ void walk_strip(column<Diagonal> &c, const axis_tables &table, const lattice &cell,
                           segment y, segment z, int x_offset, double x_at, int x_place,
                           Visitor &visitor)
{
    const kp_grid_box &box = table.box;
#pragma unroll 1
    for (int row = 0; row < y.count; row += DEEP) {
        const int j = row + kp_lane() / WIDE;
        const axis_point own = table.axis_points[min(j, y.count - 1)];
        const int y_place = j < y.count ? table.places[j] : -1;
        const int first = box.along[2].first + z.from;
        if (Diagonal && box.stepped) {
            const int reach =
                stepped_reach(cell, box.radius2, x_offset, box.along[1].first + y.from + j);
            c.low = max(0, -reach - first);
            c.high = reach + 1 - first;
        } else {
            enter_ball(c, cell, box, first, x_at, own.at);
        }
        c.high = min(c.high, z.count - 1);
        if (x_place < 0 || y_place < 0 || c.low > c.high) {
            c.low = TABLE_SIZE;
            c.high = -1;
        }
        c.start = kp_warp_min(c.low);
        c.end = kp_warp_max(c.high);
        c.place = x_place + y_place;
        if (c.start <= c.end)
            visitor.take(own, c);
    }
}

/* For each strip: visitor.begin(x), then visitor.take(y, column) for each step along y, then
 * visitor.end(x). The whole warp makes each call. */
template <bool Diagonal, typename Region, typename Visitor>
__device__ void walk(axis_tables &table, const lattice &cell, const Region &region,
                     const kp_grid_box &whole, Visitor &visitor)
{
    fetch_box(table, cell, region, whole);
    const kp_grid_box &box = table.box;
    const kp_grid_span &x = box.along[0];
    column<Diagonal> c = {};
    if constexpr (!Diagonal)
        c.curvature = exp(-2 * box.exponent * cell.zz);
    for (int z_from = 0; z_from < box.along[2].count; z_from += TABLE_SIZE)
        for (int y_from = 0; y_from < box.along[1].count; y_from += TABLE_SIZE) {
            const segment y = segment_of(box.along[1], y_from);
            const segment z = segment_of(box.along[2], z_from);
            fill_axis_tables<Diagonal>(table, cell, region, y, z);
            c.axis_points = table.axis_points + y.count;
            c.places = table.places + y.count;
            for (int x_from = -region.lead(x); x_from < x.count; x_from += WIDE) {
                const int offset = x_from + kp_lane() % WIDE;
                const int i = offset < 0 ? x.count : offset;
                const axis_point own = axis_point_at<Diagonal>(x, i, cell.unit[0], box.exponent);
                visitor.begin(own);
                walk_strip(c, table, cell, y, z, x.first + i, own.at,
                           place_at(cell, region, x, 0, i), visitor);
                visitor.end(own);
            }
        }
}

} // namespace

#endif
