/* Bins that hold Gaussians by size and place, in a workspace of O(n + pixels). sort.h fills them.
 *
 * The image is covered by grids of square cells, each level's twice as wide as the last's. A
 * Gaussian goes to the finest level on which its box spans at most 3 x 3 cells, and there to the
 * one cell that holds the box's top left corner. So it is stored once however large it is, no list
 * has a cap, and all that can reach a pixel lie in three runs of cells on each level.
 */
#ifndef VARIANTS_SPLAT_COMMON_BINS_H
#define VARIANTS_SPLAT_COMMON_BINS_H

#include "variants/splat/common/gaussian.h"
#include "variants/splat/common/workspace.h"

namespace
{

constexpr int TILE_SHIFT = 3;
constexpr int TILE = 1 << TILE_SHIFT; /* the side of a tile, in pixels */
constexpr int FINEST_SHIFT = 4;
constexpr int SPAN = 3;
constexpr int MAX_LEVELS = 10; /* so that a warp has a lane for each run */
/* Atomics on one cache line wait for each other, so each counter has a sector to itself. */
constexpr int COUNTER_STEP = 8;

struct bin_level {
    int shift; /* a cell is 2^shift pixels wide */
    int columns, rows;
    int first; /* in `cells` */

    /* Each row has one entry more than it has cells, for the end of its last. */
    __host__ __device__ int cell(int column, int row) const
    {
        return first + row * (columns + 1) + column;
    }
};

struct bin_totals {
    unsigned long long candidates; /* (tile, Gaussian) pairs in which the tile must look */
    int placed;                    /* Gaussians with a slot */
    int extra_jobs, split_tiles;   /* for tiles.h */
};

struct splat_bins {
    bin_level levels[MAX_LEVELS];
    int level_count, row_count;
    int2 tiles;
    bin_totals *totals;
    int *counters;
    int *cells;    /* the first slot of each */
    int2 *tickets; /* by Gaussian: its cell, or -1 if it reaches no pixel, and its rank there */
    void *records; /* by group and slot */
    /* By slot, for the variant that gives them room. */
    unsigned *tags;
    pixel_box *boxes;
    /* Zeroed on the way, for the variant's own use. */
    uint4 *zeros;
    int64_t zero_count;

    template <int G>
    __device__ splat_record<G> *records_of(const splat_scene &scene, int group) const
    {
        return static_cast<splat_record<G> *>(records) + int64_t{group} * scene.n;
    }
    __device__ int &counter(int cell) const
    {
        return counters[int64_t{cell} * COUNTER_STEP];
    }
    __device__ int slot_of(int64_t index) const
    {
        const int2 ticket = tickets[index];
        return ticket.x < 0 ? -1 : cells[ticket.x] + ticket.y;
    }
};

inline const char *bins_refuse(const kp_splat_args *args, const kp_context *)
{
    if (args->n > 1 << 30)
        return "its 32-bit slots end at 2^30 Gaussians";
    if (kp_ceil_div(args->width, TILE) * kp_ceil_div(args->height, TILE) > 1 << 30)
        return "its 32-bit tile numbers end at 2^36 pixels";
    return nullptr;
}

/* The last level takes whatever is left, so it covers the image with 3 x 3 cells. */
inline int lay_out_levels(const splat_scene &scene, splat_bins *bins)
{
    int cells = 0;
    for (int shift = FINEST_SHIFT;; shift++) {
        const bin_level level = {shift, static_cast<int>(kp_ceil_div(scene.x.size, 1 << shift)),
                                 static_cast<int>(kp_ceil_div(scene.y.size, 1 << shift)), cells};
        const bool last = level.columns <= SPAN && level.rows <= SPAN;
        if (last || bins->level_count < MAX_LEVELS - 1) {
            bins->levels[bins->level_count++] = level;
            bins->row_count += level.rows;
            cells = level.cell(0, level.rows);
        }
        if (last)
            return cells;
    }
}

template <int G>
splat_bins lay_out_bins(const splat_scene &scene, workspace_cursor *cursor)
{
    splat_bins bins = {};
    const int cells = lay_out_levels(scene, &bins);
    bins.tiles = make_int2(static_cast<int>(kp_ceil_div(scene.x.size, TILE)),
                           static_cast<int>(kp_ceil_div(scene.y.size, TILE)));
    /* The totals and the counters are cleared as one. */
    bins.totals = cursor->take<bin_totals>(1);
    bins.counters = cursor->take<int>(int64_t{cells} * COUNTER_STEP);
    bins.cells = cursor->take<int>(cells);
    bins.tickets = cursor->take<int2>(scene.n);
    bins.records = cursor->take<splat_record<G>>(int64_t{scene.n} * scene.groups);
    return bins;
}

/* Room that is zero once the sort has run. */
template <typename T>
T *take_zeroed(splat_bins *bins, workspace_cursor *cursor, int64_t count)
{
    static_assert(sizeof(T) % sizeof(uint4) == 0);
    bins->zero_count = count * static_cast<int64_t>(sizeof(T) / sizeof(uint4));
    bins->zeros = cursor->take<uint4>(bins->zero_count);
    return reinterpret_cast<T *>(bins->zeros);
}

} // namespace

#endif
