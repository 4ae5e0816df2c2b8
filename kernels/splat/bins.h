/* A counting sort of Gaussians by size and place, in a workspace of O(n + pixels).
 *
 * The image is covered by grids of square cells, each level's twice as wide as the last's. A
 * Gaussian goes to the finest level on which its box spans at most 3 x 3 cells, and there to the
 * one cell that holds the box's top left corner. So it is stored once however large it is, no list
 * has a cap, and all that can reach a pixel lie in three runs of cells on each level.
 *
 * Four chained kernels do it: clear the counters; count, which gives each Gaussian its rank in its
 * cell; scan each row of cells; and write each Gaussian to its slot.
 */
#ifndef KERNELS_SPLAT_BINS_H
#define KERNELS_SPLAT_BINS_H

#include "kernels/splat/gaussian.h"
#include "kernproof/device/chain.h"

namespace
{

constexpr int TILE_SHIFT = 3;
constexpr int TILE = 1 << TILE_SHIFT; /* the side of a tile, in pixels */
constexpr int FINEST_SHIFT = 4;
constexpr int SPAN = 3;
constexpr int MAX_LEVELS = 10; /* so that a warp has a lane for each run */
/* Atomics on one cache line wait for each other, so each counter has a sector to itself. */
constexpr int COUNTER_STEP = 8;
constexpr int BIN_BLOCK = 256;

/* Hands out parts of the workspace. With none, it only measures. */
struct workspace_cursor {
    void *base;
    size_t used;

    template <typename T>
    T *take(int64_t count)
    {
        const uintptr_t address = reinterpret_cast<uintptr_t>(base) + used;
        used += kp_ceil_div(count * static_cast<int64_t>(sizeof(T)), 256) * 256;
        return reinterpret_cast<T *>(address);
    }
};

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

/* A tag is a box in four bytes: its sides in sixteenths of a cell, modulo 128. A tile looks only at
 * boxes within 48 such steps of it, so bit 6 of a difference is its sign, and one subtraction
 * compares all four sides. */
__device__ inline unsigned pack_sides(int shift, int a, int b, int c, int d)
{
    const auto side = [shift](int pixel) {
        return static_cast<unsigned>(pixel >> (shift - 4)) & 0x7FU;
    };
    return side(a) | side(b) << 8 | side(~c) << 16 | side(~d) << 24;
}

__device__ inline unsigned tag_of_box(int shift, pixel_box box)
{
    return pack_sides(shift, box.left, box.top, box.right, box.bottom);
}

/* The top bit of each byte keeps a borrow from the next. */
__device__ inline unsigned tag_of_tile(int shift, int2 corner)
{
    return pack_sides(shift, corner.x + TILE - 1, corner.y + TILE - 1, corner.x, corner.y) |
           0x80808080U;
}

__device__ inline bool tags_meet(unsigned tile, unsigned box)
{
    return ((tile - box) & 0x40404040U) == 0;
}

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

__device__ inline int lane_index()
{
    return static_cast<int>(threadIdx.x % 32);
}

__device__ inline int count_lanes_below(unsigned lanes)
{
    return __popc(lanes & ((1U << lane_index()) - 1));
}

/* The sum over this lane and those below it. */
__device__ inline int running_sum(int value)
{
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
        const int below = __shfl_up_sync(KP_ALL_LANES, value, step);
        value += lane_index() >= step ? below : 0;
    }
    return value;
}

/* Sends each lane's struct to its slot, if that is not -1, by `put(slot, first float, four
 * floats)`. Neighbouring lanes carry the parts of one struct, so that its sectors travel whole. */
template <typename T, typename Put>
__device__ __forceinline__ void scatter_by_quads(T *shared, const T &mine, int slot, Put put)
{
    constexpr int QUADS = sizeof(T) / 16;
    copy_wide(&shared[lane_index()], &mine);
    __syncwarp();
#pragma unroll
    for (int quad = lane_index(), i = 0; i < QUADS; i++, quad += 32) {
        const int to = __shfl_sync(KP_ALL_LANES, slot, quad / QUADS);
        if (to >= 0)
            put(to, quad % QUADS * 4,
                kp_load<4>(reinterpret_cast<const float *>(shared) + 4 * quad));
    }
    __syncwarp();
}

__global__ void clear_counters(uint4 *counters, int64_t count)
{
    kp_chain_release();
    if (kp_thread_index() < count)
        counters[kp_thread_index()] = make_uint4(0, 0, 0, 0);
}

/* The box is not empty. */
__device__ inline const bin_level &level_of(const splat_bins &bins, pixel_box box)
{
    const bin_level *level = bins.levels;
    while ((box.right >> level->shift) - (box.left >> level->shift) >= SPAN ||
           (box.bottom >> level->shift) - (box.top >> level->shift) >= SPAN)
        level++;
    return *level;
}

__device__ inline int cell_of(const splat_bins &bins, pixel_box box)
{
    if (box.empty())
        return -1;
    const bin_level &level = level_of(bins, box);
    return level.cell(box.left >> level.shift, box.top >> level.shift);
}

__global__ void count_cells(splat_scene scene, const __grid_constant__ splat_bins bins)
{
    kp_chain_release();
    const int64_t index = kp_thread_index();
    const int cell = index < scene.n ? cell_of(bins, box_of(scene, gaussian(scene, index))) : -1;
    /* Lanes with the same cell share an atomic, or a crowded cell would take them one by one. */
    const unsigned peers = __match_any_sync(KP_ALL_LANES, cell);
    const int place = count_lanes_below(peers);
    kp_chain_wait();
    int rank = cell >= 0 && place == 0 ? atomicAdd(&bins.counter(cell), __popc(peers)) : 0;
    for (int64_t i = index; i < bins.zero_count; i += int64_t{gridDim.x} * BIN_BLOCK)
        bins.zeros[i] = make_uint4(0, 0, 0, 0);
    rank = __shfl_sync(KP_ALL_LANES, rank, __ffs(peers) - 1) + place;
    if (index < scene.n)
        bins.tickets[index] = make_int2(cell, rank);
}

/* Along one axis, the tiles that look in a cell. */
__device__ inline int tiles_looking(int cell, int shift, int tiles)
{
    return min(SPAN << (shift - TILE_SHIFT), tiles - (cell << (shift - TILE_SHIFT)));
}

/* A warp for each row of cells, the coarsest first. Only the cells of one row need to lie side by
 * side, so rows take their slots in any order and no scan spans them. */
__global__ void scan_rows(const __grid_constant__ splat_bins bins)
{
    kp_chain_release();
    kp_chain_wait();
    int row = static_cast<int>(kp_thread_index() / 32);
    if (row >= bins.row_count)
        return;
    int number = bins.level_count - 1;
    for (; row >= bins.levels[number].rows; number--)
        row -= bins.levels[number].rows;
    const bin_level level = bins.levels[number];

    int count = 0;
    unsigned long long candidates = 0;
    for (int column = lane_index(); column < level.columns; column += 32) {
        const int here = bins.counter(level.cell(column, row));
        count += here;
        candidates += 1ULL * here * tiles_looking(column, level.shift, bins.tiles.x);
    }
    count = kp_warp_sum(count);
    candidates = kp_warp_sum(candidates) * tiles_looking(row, level.shift, bins.tiles.y);
    int slot = 0;
    if (lane_index() == 0 && count > 0) {
        slot = atomicAdd(&bins.totals->placed, count);
        atomicAdd(&bins.totals->candidates, candidates);
    }
    slot = __shfl_sync(KP_ALL_LANES, slot, 0);
    for (int first = 0; first <= level.columns; first += 32) {
        const int column = first + lane_index();
        const int here = column < level.columns ? bins.counter(level.cell(column, row)) : 0;
        const int through = running_sum(here);
        if (column <= level.columns)
            bins.cells[level.cell(column, row)] = slot + through - here;
        slot += __shfl_sync(KP_ALL_LANES, through, 31);
    }
}

/* The first blocks run the variant's own `errand(scene, bins, index)`, which saves it a launch. */
template <int G, typename Errand>
__global__ void fill_slots(splat_scene scene, const __grid_constant__ splat_bins bins,
                           Errand errand, int64_t errand_threads)
{
    kp_chain_release();
    KP_SHARED(staged, splat_record<G>[BIN_BLOCK]);
    if (kp_thread_index() < errand_threads) {
        kp_chain_wait();
        errand(scene, bins, kp_thread_index());
        return;
    }
    const bool spare = kp_thread_index() - errand_threads >= scene.n;
    const int64_t index = spare ? 0 : kp_thread_index() - errand_threads;
    const gaussian g(scene, index);
    const pixel_box box = box_of(scene, g);
    const unsigned tag = box.empty() ? 0 : tag_of_box(level_of(bins, box).shift, box);
    splat_record<G> record = record_of<G>(scene, g);
    load_group<G>(scene, scene.colors, index, 0, record.color);
    kp_chain_wait();
    const int slot = spare ? -1 : bins.slot_of(index);
    if (slot >= 0 && bins.tags)
        bins.tags[slot] = tag;
    if (slot >= 0 && bins.boxes)
        copy_wide(&bins.boxes[slot], &box);
    for (int group = 0; group < scene.groups; group++) {
        if (group > 0)
            load_group<G>(scene, scene.colors, index, group, record.color);
        splat_record<G> *records = bins.records_of<G>(scene, group);
        scatter_by_quads(staged + threadIdx.x / 32 * 32, record, slot,
                         [records](int to, int first, kp_pack<float, 4> quad) {
                             kp_store(reinterpret_cast<float *>(records + to) + first, quad);
                         });
    }
}

/* Starts a chain. The errand runs for every index below `errands`, and for a few past it. */
template <int G, typename Errand>
kp_status sort_gaussians(const splat_scene &scene, const splat_bins &bins, Errand errand,
                         int64_t errands, const kp_context *context)
{
    const auto blocks = [](int64_t threads) { return kp_ceil_div(threads, BIN_BLOCK); };
    auto *counters = reinterpret_cast<uint4 *>(bins.totals);
    const int64_t counter_count = reinterpret_cast<uint4 *>(bins.cells) - counters;
    const int64_t zeroers = kp_ceil_div(bins.zero_count, 8);
    KP_TRY(kp_launch(clear_counters, blocks(counter_count), BIN_BLOCK, 0, context, counters,
                     counter_count));
    KP_TRY(kp_launch_chained(count_cells, blocks(scene.n > zeroers ? scene.n : zeroers), BIN_BLOCK,
                             0, context, scene, bins));
    KP_TRY(kp_launch_chained(scan_rows, blocks(int64_t{32} * bins.row_count), BIN_BLOCK, 0, context,
                             bins));
    return kp_launch_chained(fill_slots<G, Errand>, blocks(errands) + blocks(scene.n), BIN_BLOCK, 0,
                             context, scene, bins, errand, blocks(errands) * BIN_BLOCK);
}

} // namespace

#endif
