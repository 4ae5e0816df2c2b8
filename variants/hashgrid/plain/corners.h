/* The table's values at a cell's corners, one feature at a time, so that any alignment will do. */
#ifndef VARIANTS_HASHGRID_PLAIN_CORNERS_H
#define VARIANTS_HASHGRID_PLAIN_CORNERS_H

#include "variants/hashgrid/common/cell.h"

namespace
{

template <int D>
__device__ __forceinline__ void load_corners(const grid_args &args, int l, const cell<D> &c,
                                             int feature, features<1> (&corners)[1 << D])
{
    uint32_t vector_ids[1 << D];
    find_vectors(args, l, c, true, 1, vector_ids);
    load_vectors(table_from(args, args.level[l].offset) + feature * storage_bytes(args.dtype),
                 args.dtype, vector_ids, corners);
}

} // namespace

#endif
