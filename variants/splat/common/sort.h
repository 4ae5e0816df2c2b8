/* The counting sort that fills the bins. Four chained kernels do it: clear the counters; count,
 * which gives each Gaussian its rank in its cell; scan each row of cells; and write each Gaussian
 * to its slot. */
#ifndef VARIANTS_SPLAT_COMMON_SORT_H
#define VARIANTS_SPLAT_COMMON_SORT_H

#include "kernproof/device/chain.h"
#include "variants/splat/common/bins.h"
#include "variants/splat/common/lanes.h"
#include "variants/splat/common/tags.h"

namespace
{

constexpr int BIN_BLOCK = 256;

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
    for (int column = kp_lane(); column < level.columns; column += 32) {
        const int here = bins.counter(level.cell(column, row));
        count += here;
        candidates += 1ULL * here * tiles_looking(column, level.shift, bins.tiles.x);
    }
    count = kp_warp_sum(count);
    candidates = kp_warp_sum(candidates) * tiles_looking(row, level.shift, bins.tiles.y);
    int slot = 0;
    if (kp_lane() == 0 && count > 0) {
        slot = atomicAdd(&bins.totals->placed, count);
        atomicAdd(&bins.totals->candidates, candidates);
    }
    slot = __shfl_sync(KP_ALL_LANES, slot, 0);
    for (int first = 0; first <= level.columns; first += 32) {
        const int column = first + kp_lane();
        const int here = column < level.columns ? bins.counter(level.cell(column, row)) : 0;
        const int through = kp_warp_running_sum(here);
        if (column <= level.columns)
            bins.cells[level.cell(column, row)] = slot + through - here;
        slot += __shfl_sync(KP_ALL_LANES, through, 31);
    }
}

/* The first blocks run the variant's own `fused(scene, bins, index)`, which saves it a launch. */
template <int G, typename Fused>
__global__ void fill_slots(splat_scene scene, const __grid_constant__ splat_bins bins, Fused fused,
                           int64_t fused_threads)
{
    kp_chain_release();
    KP_SHARED(staged, splat_record<G>[BIN_BLOCK]);
    if (kp_thread_index() < fused_threads) {
        kp_chain_wait();
        fused(scene, bins, kp_thread_index());
        return;
    }
    const bool spare = kp_thread_index() - fused_threads >= scene.n;
    const int64_t index = spare ? 0 : kp_thread_index() - fused_threads;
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

/* Starts a chain. `fused` runs for every index below `fused_count`, and for a few past it. */
template <int G, typename Fused>
kp_status sort_gaussians(const splat_scene &scene, const splat_bins &bins, Fused fused,
                         int64_t fused_count, const kp_context *context)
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
    return kp_launch_chained(fill_slots<G, Fused>, blocks(fused_count) + blocks(scene.n), BIN_BLOCK,
                             0, context, scene, bins, fused, blocks(fused_count) * BIN_BLOCK);
}

} // namespace

#endif
