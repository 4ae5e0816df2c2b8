/* The shape of collocate's tiles, and which of a tile's points the orthorhombic rule gives a task.
 */
#ifndef VARIANTS_GRID_SORTED_MASKS_H
#define VARIANTS_GRID_SORTED_MASKS_H

#include "variants/grid/sorted/sort.h"

namespace
{

constexpr int SIDE = 8, HEIGHT = 16;
constexpr int MIDDLE = HEIGHT / 2; /* plane */
constexpr int COLUMNS = 2;         /* of a lane; they are neighbours along y */

__host__ __device__ constexpr int tile_size(int e)
{
    return e == 2 ? HEIGHT : SIDE;
}

/* The bits of the planes from `first` to before `end`, as far as the tile has them. */
__device__ __forceinline__ unsigned plane_bits(int first, int end)
{
    return (1U << max(min(end, HEIGHT), 0)) - (1U << max(min(first, HEIGHT), 0));
}

/* The rows of the table below that come before a radius's: the sum of (2 r + HEIGHT)^2 over the
 * smaller ones. */
__host__ __device__ constexpr unsigned mask_rows_below(unsigned radius)
{
    const auto squares = [](unsigned top) { return top * (top + 1) * (2 * top + 1) / 6; };
    return 4 * (squares(radius + MIDDLE - 1) - squares(MIDDLE));
}

/* Bit z + HEIGHT c of a lane's mask is set if that point of its column c belongs to the task. The
 * table has the mask for each radius and each place at which a lane of a tile can meet such a task,
 * so that it is copied in like the task's factors. */
struct mask_table {
    static constexpr int PARTS = 3, PART_ROWS = SCAN_THREADS / FOLDED_OFFSETS;
    static_assert(2 * TOP_REACH + 2 * SIDE - 1 <= PARTS * PART_ROWS && 2 * SIDE == HEIGHT);
    unsigned masks[mask_rows_below(TOP_REACH + 1) * FOLDED_OFFSETS];

    /* y and z are the offsets of the lane's first point. The next y is one row on. */
    __device__ static unsigned row(int radius, int y, int z)
    {
        const int rows = 2 * radius + 2 * SIDE - 1;
        return mask_rows_below(radius) + (z + radius + HEIGHT - 1) * rows + y + radius + SIDE - 1;
    }
    __device__ static unsigned column(int x)
    {
        return min(max(-x, x - 1), FOLDED_OFFSETS - 1);
    }
    __device__ const unsigned *at(unsigned own_row, int x) const
    {
        return masks + (own_row * FOLDED_OFFSETS + column(x));
    }

    __device__ void fill(const kp_grid_frame &frame, int radius, int part)
    {
        const int x = threadIdx.x % FOLDED_OFFSETS;
        const int y = part * PART_ROWS + threadIdx.x / FOLDED_OFFSETS - (radius + SIDE - 1);
        if (y >= radius + SIDE)
            return;
        const int halves[COLUMNS] = {kept_along<2>(frame, radius, x, kp_grid_fold(y)),
                                     kept_along<2>(frame, radius, x, kp_grid_fold(y + 1))};
        for (int z = 1 - HEIGHT - radius; z <= radius + 1; z++)
            masks[row(radius, y, z) * FOLDED_OFFSETS + x] =
                plane_bits(1 - z - halves[0], 1 - z + halves[0]) |
                plane_bits(1 - z - halves[1], 1 - z + halves[1]) << HEIGHT;
    }
};

} // namespace

#endif
