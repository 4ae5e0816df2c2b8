/* Splitting crowded regions among several blocks.
 *
 * One block of the binning kernel counts a sample of the Gaussians by region, and deals a wave of
 * blocks to the regions in proportion. It needs nothing from the other blocks, so it costs neither
 * a launch nor a wait. A poor estimate costs only time: the parts divide a region's true list.
 */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_SCHEDULE_H
#define VARIANTS_SPLAT_COMMON_PATCHES_SCHEDULE_H

#include "variants/splat/common/patches/bits.h"
#include "variants/splat/common/patches/canvas.h"

namespace
{

constexpr int SAMPLES = 1024;
constexpr int SAMPLE_RUN = 4;  /* consecutive Gaussians, which share their sectors */
constexpr int LEAST_PART = 48; /* hits that are worth a block */
constexpr int OVERHEAD = 3;    /* staging a Gaussian costs as much as so many pixels on each side */

/* In cells that are 2^shift pixels wide. */
__device__ inline pixel_box cells_of(pixel_box box, int shift)
{
    return {box.left >> shift, box.top >> shift, box.right >> shift, box.bottom >> shift};
}

/* The consecutive regions that this thread takes in a prefix sum: from x up to y. */
__device__ inline int2 own_regions(const region_bins &bins)
{
    const int first = static_cast<int>(threadIdx.x) * bins.regions_per_thread;
    return make_int2(first, min(first + bins.regions_per_thread, bins.regions));
}

__device__ inline void clear_counts(const region_bins &bins, int *counts)
{
#pragma unroll 1
    for (int region = static_cast<int>(threadIdx.x); region < bins.regions; region += bins.threads)
        counts[region] = 0;
    __syncthreads();
}

struct schedule_shared {
    int warp_sums[2][32];
    int squares, extra_jobs, splits;
};

/* The regions that a sample hits. For costs by area each region has one probe pixel, at a place
 * that changes with the sample, so a box hits a region as often as it covers it. */
__device__ inline pixel_box hits_of(const region_bins &bins, pixel_box box, unsigned sample)
{
    if (!bins.cost_by_area || box.empty())
        return cells_of(box, REGION_SHIFT);
    const auto probed = [](int first, int last, int size, unsigned random) {
        const int probe = static_cast<int>(random >> (32 - REGION_SHIFT));
        return make_int2((max(first - OVERHEAD, 0) - probe + REGION - 1) >> REGION_SHIFT,
                         (min(last + OVERHEAD, size - 1) - probe) >> REGION_SHIFT);
    };
    const int2 columns = probed(box.left, box.right, bins.columns * REGION, sample * 0xC13FA9A9U);
    const int2 rows = probed(box.top, box.bottom, bins.rows * REGION, sample * 0x91E10DA5U);
    return {columns.x, rows.x, columns.y, rows.y};
}

/* A running sum. Loads come four at a time, so that they overlap. */
__device__ inline void sum_down_column(const region_bins &bins, int *counts, int column)
{
    constexpr int AT_ONCE = 4;
    int sum = 0;
#pragma unroll 1
    for (int top = column; top < bins.regions; top += AT_ONCE * bins.columns) {
        int loaded[AT_ONCE];
#pragma unroll
        for (int i = 0, region = top; i < AT_ONCE; i++, region += bins.columns)
            loaded[i] = region < bins.regions ? counts[region] : 0;
#pragma unroll
        for (int i = 0, region = top; i < AT_ONCE; i++, region += bins.columns)
            if (region < bins.regions)
                counts[region] = sum += loaded[i];
    }
}

/* Leaves differences in `counts`, whose running sum is the hits of each region. A box is four
 * atomics, one at each corner, however large it is. While the samples come, it empties the extra
 * jobs. */
template <typename Canvas>
__device__ inline void count_samples(const Canvas &canvas, const region_bins &bins, int *counts)
{
    const splat_scene &scene = canvas.scene();
    static_assert(SAMPLES == MAX_BIN_THREADS, "a thread takes one sample or two");
    const int thread = static_cast<int>(threadIdx.x);
    const int stride = max(scene.n / SAMPLES, 1) * SAMPLE_RUN;
    const auto sample = [&](int number) {
        const int index = number / SAMPLE_RUN * stride + number % SAMPLE_RUN;
        return gaussian(scene, min(index, scene.n - 1));
    };
    gaussian next = sample(thread);
    const gaussian second = sample(thread | SAMPLES / 2);
#pragma unroll 1
    for (int job = thread; job < bins.extra_jobs; job += bins.threads)
        bins.jobs[bins.regions + job] = {};
    clear_counts(bins, counts);

    const auto mark = [&](int column, int row, int change) {
        if (row * bins.columns + column < bins.regions)
            atomicAdd(&counts[row * bins.columns + column], change);
    };
#pragma unroll 1
    for (int number = thread; number < min(scene.n, SAMPLES); number += bins.threads) {
        const pixel_box box = hits_of(bins, canvas.box_of(next), number);
        next = second;
        if (box.empty())
            continue;
        mark(box.left, box.top, 1);
        mark(box.right + 1, box.top, -1);
        mark(box.left, box.bottom + 1, -1);
        mark(box.right + 1, box.bottom + 1, 1);
    }
    __syncthreads();

#pragma unroll 1
    for (int column = thread; column < bins.columns; column += bins.threads)
        sum_down_column(bins, counts, column);
    __syncthreads();
}

/* Turns the differences into hits, and returns their prefix sum. It also sums their squares. */
__device__ inline prefix_sum sum_hits(const region_bins &bins, int *counts, schedule_shared *shared)
{
    const int2 own = own_regions(bins);
    int sum = 0;
#pragma unroll 1
    for (int region = own.x; region < own.y; region++)
        sum += counts[region];
    int hits = block_prefix_sum(sum, shared->warp_sums[0]).before;

    int squares = 0;
    sum = 0;
#pragma unroll 1
    for (int region = own.x; region < own.y; region++) {
        counts[region] = hits += counts[region];
        sum += hits;
        squares += hits * hits;
    }
    squares = kp_warp_total(min(squares, INT32_MAX / MAX_BIN_THREADS));
    if (kp_lane() == 0)
        atomicAdd(&shared->squares, squares);
    return block_prefix_sum(sum, shared->warp_sums[1]);
}

/* The blocks that the first regions get, from their number and their hits. */
struct block_dealer {
    float per_region, per_hit;

    /* Hits are trusted as far as they vary more than chance would make them (James and Stein's
     * estimate). So an even scene is split evenly, or not at all. */
    __device__ block_dealer(const splat_scene &scene, const region_bins &bins, int hits,
                            int squares)
    {
        const auto total = static_cast<float>(max(hits, 1));
        const float share = kp_fast_reciprocal(static_cast<float>(bins.regions));
        const float variance_by_mean =
            __fdividef(static_cast<float>(squares), total) - total * share;
        const float trust = 1 - kp_fast_reciprocal(fmaxf(variance_by_mean / 1.5F, 1));
        const float all_hits = total * fmaxf(static_cast<float>(scene.n) / SAMPLES, 1);
        const float blocks = fminf(all_hits / LEAST_PART, static_cast<float>(bins.extra_jobs));
        per_region = blocks * (1 - trust) * share;
        per_hit = __fdividef(blocks * trust, total);
    }
    __device__ int operator()(int regions, int hits) const
    {
        return __float2int_rn(
            fmaf(static_cast<float>(hits), per_hit, static_cast<float>(regions) * per_region));
    }
};

/* No more than `extra_jobs` blocks are dealt, so at most half as many regions are split. */
template <typename Canvas>
__device__ inline void write_jobs(const Canvas &canvas, const region_bins &bins, int *counts,
                                  schedule_shared *shared)
{
    const int thread = static_cast<int>(threadIdx.x);
    if (bins.extra_jobs == 0) {
#pragma unroll 1
        for (int region = thread; region < bins.regions; region += bins.threads)
            bins.jobs[region] = {region, 0, 1, 0};
        return;
    }
    if (thread == 0)
        shared->squares = shared->extra_jobs = shared->splits = 0;
    count_samples(canvas, bins, counts);
    const prefix_sum hits = sum_hits(bins, counts, shared);
    const block_dealer dealt(canvas.scene(), bins, hits.total, shared->squares);

    region_job *extra = bins.jobs + bins.regions;
    const int2 own = own_regions(bins);
#pragma unroll 1
    for (int sum = hits.before, region = own.x; region < own.y; sum += counts[region++]) {
        const int parts = dealt(region + 1, sum + counts[region]) - dealt(region, sum);
        region_job job = {region, 0, max(parts, 1), 0};
        if (parts > 1) {
            job.split = atomicAdd(&shared->splits, 1);
            region_job *next = extra + atomicAdd(&shared->extra_jobs, parts - 1);
#pragma unroll 1
            for (int part = 1; part < parts; part++)
                *next++ = {region, part, parts, job.split};
        }
        bins.jobs[region] = job;
    }
}

} // namespace

#endif
