/* Access to a cell's corners by pairs of lanes. The two corners of an edge along axis 0 mostly lie
 * in one sector. So two lanes trade halves of their cells: one instruction serves both ends of the
 * even lane's edge, and the next both ends of the odd lane's. */
#ifndef VARIANTS_HASHGRID_PAIRED_PAIRS_H
#define VARIANTS_HASHGRID_PAIRED_PAIRS_H

#include "variants/hashgrid/common/cell.h"
#include "variants/hashgrid/common/exchange.h"

namespace
{

/* The first unit of each corner's entry, of `width` features; NO_UNIT for a corner that plays no
 * part, as all do in a lane that is not `live`. */
template <int D>
__device__ __forceinline__ void find_units(const grid_args &args, int l, const cell<D> &c,
                                           bool live, int width, uint32_t (&units)[1 << D])
{
    const kp_hashgrid_level &level = args.level[l];
    uint32_t strides[D];
    strides[0] = 1;
#pragma unroll
    for (int d = 1; d < D; d++)
        strides[d] = d < level.axes ? strides[d - 1] * level.resolution : 0;
    c.number(args, level.axes == 0, strides, units);

    const bool all = live && args.interpolation != KP_INTERPOLATE_NEAREST;
#pragma unroll
    for (int k = 0; k < 1 << D; k++) {
        /* The quotient is short by at most one. */
        const uint32_t rest = units[k] - __umulhi(units[k], level.reciprocal) * level.size;
        const uint32_t entry = min(rest, rest - level.size);
        units[k] = (k ? all : live) ? entry * (args.features / width) : NO_UNIT;
    }
}

} // namespace

#endif
