/* Listing the Gaussians of each region, in one launch and with no global atomics.
 *
 * A block takes a chunk of the Gaussians, and sorts its (region, Gaussian) pairs by region with
 * counters in shared memory. A region's list is then one run from each chunk. A chunk whose pairs
 * do not fit its share of the workspace lists them by cells of 2 x 2 regions, or 4 x 4, and so on.
 * Its Gaussians are then large on average, so few of those listed miss the region.
 */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_BINNING_H
#define VARIANTS_SPLAT_COMMON_PATCHES_BINNING_H

#include "kernproof/device/chain.h"
#include "variants/splat/common/patches/schedule.h"

namespace
{

/* Cells for each lane, past which the whole warp takes a box. */
constexpr int LARGE_BOX = 24;

/* `visit(cell)` for this lane's share of a box. */
template <typename Visit>
__device__ __forceinline__ void visit_box(pixel_box box, int pitch, lane_grid lanes, Visit visit)
{
    const int across = 1 << lanes.across_shift;
    const int down = 1 << lanes.down_shift;
    const int left = box.left + (kp_lane() & (across - 1));
    const int top = box.top + (kp_lane() >> lanes.across_shift & (down - 1));
#pragma unroll 1
    for (int row = top; row <= box.bottom; row += down)
#pragma unroll 1
        for (int cell = row * pitch + left; cell <= row * pitch + box.right; cell += across)
            visit(cell);
}

/* A group of a colour, as it is stored. Widening it at once would wait for the load. */
struct stored_color {
    unsigned bits[GROUP];

    __device__ stored_color(const splat_scene &scene, int index, int group = 0)
    {
        const auto load = [&](const auto *colors) {
#pragma unroll
            for (int c = 0, channel = group * GROUP; c < GROUP; c++, channel++)
                bits[c] = channel < scene.channels ? colors[index * scene.channels + channel] : 0;
        };
        if (scene.dtype == KP_F32)
            load(static_cast<const unsigned *>(scene.colors));
        else
            load(static_cast<const unsigned short *>(scene.colors));
    }

    __device__ void widen(kp_dtype dtype, float *color) const
    {
        with_storage(dtype, [&](auto type) {
            using T = typename decltype(type)::type;
#pragma unroll
            for (int c = 0; c < GROUP; c++)
                color[c] = kp_widen(kp_bit_cast<T>(static_cast<kp_word<sizeof(T)>>(bits[c])));
        });
    }
};

/* One block's Gaussians. It takes them in rounds, of as many as its threads can share. */
template <typename Canvas>
struct gaussian_chunk {
    const Canvas &canvas;
    const splat_scene &scene;
    const region_bins &bins;
    int number;
    int first, count;
    int own;                  /* this thread's Gaussian in the first round, within the chunk */
    int shift = REGION_SHIFT; /* a cell is 2^shift pixels wide */
    pixel_box own_box = {};

    __device__ gaussian_chunk(const Canvas &whole, const region_bins &layout, int chunk)
        : canvas(whole), scene(whole.scene()), bins(layout), number(chunk),
          first(chunk * layout.chunk_size), count(min(layout.chunk_size, scene.n - first)),
          own(static_cast<int>(threadIdx.x >> layout.lanes.shift()))
    {
    }
    __device__ int round_size() const
    {
        return bins.threads >> bins.lanes.shift();
    }
    __device__ bool leads() const
    {
        return own << bins.lanes.shift() == static_cast<int>(threadIdx.x);
    }
    /* Past the end of the chunk, its last Gaussian is loaded, and has no box. */
    __device__ int index_of(int local) const
    {
        return first + min(local, count - 1);
    }
    __device__ pixel_box box_for(int local, const gaussian &g) const
    {
        return local < count ? canvas.box_of(g) : pixel_box{0, 0, -1, -1};
    }

    /* `visit(cell, local)` for each cell of the warp's boxes. */
    template <typename Visit>
    __device__ __forceinline__ void visit_cells(pixel_box pixels, int local, Visit visit) const
    {
        const pixel_box box = cells_of(pixels, shift);
        const int area = (box.right - box.left + 1) * (box.bottom - box.top + 1);
        const bool large = area > LARGE_BOX << bins.lanes.shift();
        if (!large)
            visit_box(box, bins.columns, bins.lanes, [&](int cell) { visit(cell, local); });
        for (unsigned owners = __ballot_sync(KP_ALL_LANES, large && leads()); owners;) {
            const int owner = take_top_bit(&owners);
            const auto from = [owner](int value) {
                return __shfl_sync(KP_ALL_LANES, value, owner);
            };
            const int owned = from(local);
            visit_box({from(box.left), from(box.top), from(box.right), from(box.bottom)},
                      bins.columns, {3, 2}, [&](int cell) { visit(cell, owned); });
        }
    }

    /* `stored` is the first group's colour. */
    __device__ void write_records(int index, const gaussian &g, stored_color stored) const
    {
        const record_form form = canvas.form_of(g);
#pragma unroll 1
        for (int group = 0; group < scene.groups; group++) {
            if (group > 0)
                stored = stored_color(scene, index, group);
            float color[GROUP];
            stored.widen(scene.dtype, color);
            bins.records[group * scene.n + index] = form.with(color);
        }
    }

    /* The first pass, which also writes the records. Each round's Gaussian is loaded in the one
     * before, and the first while `meanwhile` runs, which ends in a barrier. */
    template <typename Meanwhile>
    __device__ __forceinline__ void count_and_record(int *counts, Meanwhile meanwhile)
    {
        gaussian next(scene, index_of(own));
        stored_color next_color(scene, index_of(own));
        meanwhile();
#pragma unroll 1
        for (int round = 0; round < count; round += round_size()) {
            const int local = round + own;
            const gaussian g = next;
            const stored_color color = next_color;
            if (round + round_size() < count) {
                next = gaussian(scene, index_of(local + round_size()));
                next_color = stored_color(scene, index_of(local + round_size()));
            }
            const pixel_box box = box_for(local, g);
            if (round == 0)
                own_box = box;
            visit_cells(box, local, [counts](int cell, int) { atomicAdd(&counts[cell], 1); });
            if (local < count && leads())
                write_records(first + local, g, color);
        }
        __syncthreads();
    }

    /* A further pass. */
    template <typename Visit>
    __device__ __forceinline__ void visit_pairs(Visit visit) const
    {
        pixel_box box = own_box;
#pragma unroll 1
        for (int round = 0;;) {
            visit_cells(box, round + own, visit);
            round += round_size();
            if (round >= count)
                break;
            box = box_for(round + own, gaussian(scene, index_of(round + own)));
        }
        __syncthreads();
    }
};

/* Turns counts into the first entry of each cell, and returns their total. */
__device__ inline int scan_counts(const region_bins &bins, int *counts, int *warp_sums)
{
    const int2 own = own_regions(bins);
    int sum = 0;
#pragma unroll 1
    for (int cell = own.x; cell < own.y; cell++)
        sum += counts[cell];
    prefix_sum entries = block_prefix_sum(sum, warp_sums);
#pragma unroll 1
    for (int cell = own.x; cell < own.y; cell++) {
        const int count = counts[cell];
        counts[cell] = entries.before;
        entries.before += count;
    }
    __syncthreads();
    return entries.total;
}

/* Filling has moved each cell's counter to its end, which is the start of the next. */
__device__ inline void write_runs(const region_bins &bins, int chunk, int shift, const int *ends)
{
#pragma unroll 1
    for (int region = static_cast<int>(threadIdx.x); region < bins.regions;
         region += bins.threads) {
        int cell = region;
        if (const int coarser = shift - REGION_SHIFT; coarser > 0) {
            const int2 position = bins.position_of(region);
            cell = (position.y >> coarser) * bins.columns + (position.x >> coarser);
        }
        const int start = cell > 0 ? ends[cell - 1] : 0;
        bins.runs[chunk * bins.regions + region] =
            make_int2(chunk * bins.capacity + start, ends[cell] - start);
    }
}

__device__ inline void write_zeros(const region_bins &bins, int chunk)
{
    const int thread = chunk * bins.threads + static_cast<int>(threadIdx.x);
    const int threads = bins.chunks * bins.threads;
#pragma unroll 1
    for (int i = thread; i < bins.zero_count; i += threads)
        bins.zeros[i] = make_uint4(0, 0, 0, 0);
}

/* Entries go by way of shared memory, so that their stores are coalesced. */
template <typename Canvas>
__device__ inline void bin_chunk(gaussian_chunk<Canvas> chunk, int *counts, int *warp_sums)
{
    const region_bins &bins = chunk.bins;
    chunk.count_and_record(counts, [&] {
        write_zeros(bins, chunk.number);
        clear_counts(bins, counts);
    });

    /* A pass fills the lists if they fit, and otherwise counts again by larger cells. */
    auto *sorted = reinterpret_cast<local_entry *>(counts + bins.regions);
    int total = 0;
#pragma unroll 1
    for (bool fits = false; !fits;) {
        total = scan_counts(bins, counts, warp_sums);
        fits = total <= bins.capacity;
        if (!fits) {
            chunk.shift++;
            clear_counts(bins, counts);
        }
        chunk.visit_pairs([=](int cell, int local) {
            const int entry = atomicAdd(&counts[cell], 1);
            if (fits)
                sorted[entry] = static_cast<local_entry>(local);
        });
    }
    write_runs(bins, chunk.number, chunk.shift, counts);
    int *entries = bins.entries + chunk.number * bins.capacity;
#pragma unroll 1
    for (int entry = static_cast<int>(threadIdx.x); entry < total; entry += bins.threads)
        entries[entry] = chunk.first + sorted[entry];
}

template <typename Canvas>
__global__ void __launch_bounds__(MAX_BIN_THREADS, 1)
    bin_gaussians(const __grid_constant__ Canvas canvas, const __grid_constant__ region_bins bins)
{
    kp_chain_release();
    KP_SHARED(shared, schedule_shared);
    KP_SHARED_DYNAMIC(counts, int);
    static_assert(sizeof shared <= STATIC_SHARED);
    if (blockIdx.x == 0)
        write_jobs(canvas, bins, counts, &shared);
    else
        bin_chunk<Canvas>({canvas, bins, static_cast<int>(blockIdx.x) - 1}, counts,
                          shared.warp_sums[0]);
}

/* Starts a chain. */
template <typename Canvas>
kp_status launch_binning(const Canvas &canvas, const region_bins &bins, const kp_context *context)
{
    return kp_launch(bin_gaussians<Canvas>, 1 + bins.chunks, bins.threads, bins.shared_bytes(),
                     context, canvas, bins);
}

} // namespace

#endif
