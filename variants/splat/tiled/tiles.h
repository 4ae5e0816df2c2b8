/* How a warp finds the Gaussians that touch its 8 x 8 tile, and how crowded tiles are shared.
 *
 * No list of (tile, Gaussian) pairs is ever stored. A tile's candidates are the runs of cells that
 * can reach it. The warp tests their boxes, then the survivors' ellipses, and queues what is left
 * in shared memory, so that each step works with full lanes.
 *
 * A job is one warp's work. A tile with more than its share of all candidates is split into
 * several, which take its batches in turn. The share follows from the total, so the extra
 * jobs fit a budget that is fixed before the launch.
 */
#ifndef VARIANTS_SPLAT_TILED_TILES_H
#define VARIANTS_SPLAT_TILED_TILES_H

#include "variants/splat/common/bins.h"
#include "variants/splat/common/lanes.h"
#include "variants/splat/common/tags.h"

namespace
{

constexpr int LEAST_SHARE = 256; /* candidates that are worth a job */
constexpr int BATCH = 128;       /* candidates that a warp tests at once */

template <int G>
struct alignas(16) tile_row {
    float at[TILE * G];
};

struct alignas(16) tile_job {
    int tile;
    int part, parts;
    int split; /* a number of its own for each tile that has several parts */
};

__device__ inline const bin_level &level_of_run(const splat_bins &bins, int run)
{
    return bins.levels[min(run / SPAN, bins.level_count - 1)];
}

/* The slots that a tile must look at, in three runs for each level. Further runs are empty. It has
 * no branch, so that the loads of several calls overlap. */
__device__ inline int2 run_of(const splat_bins &bins, int2 corner, int run)
{
    const bin_level &level = level_of_run(bins, run);
    const int column = corner.x >> level.shift;
    const int row = (corner.y >> level.shift) - run % SPAN;
    const int first = bins.cells[level.cell(max(column - (SPAN - 1), 0), max(row, 0))];
    const int end = bins.cells[level.cell(column + 1, max(row, 0))];
    return make_int2(first, row >= 0 && run / SPAN < bins.level_count ? end : first);
}

__device__ inline int2 corner_of(const splat_bins &bins, int tile)
{
    return make_int2(tile % bins.tiles.x * TILE, tile / bins.tiles.x * TILE);
}

/* Between a tile and an image, lane i carries value i of each of the tile's rows. */
struct tile_column {
    int64_t first; /* in the image */
    int step;
    int rows; /* that the image has; none if it lacks this lane's pixel or channel */
};

/* Job i is the first part of tile i, and further parts follow the tiles. */
struct job_list {
    tile_job *jobs;
    int tiles, budget;

    /* Fused into the sort: plans one tile. */
    __device__ void operator()(const splat_scene &, const splat_bins &bins, int64_t index) const
    {
        if (index >= tiles)
            return;
        tile_job job = {static_cast<int>(index), 0, 1, 0};
        const int2 corner = corner_of(bins, job.tile);
        const auto fair = static_cast<int64_t>(bins.totals->candidates / budget) + 1;
        int candidates = 0;
        for (int first = 0; first < bins.level_count * SPAN; first += SPAN * SPAN) {
#pragma unroll
            for (int i = 0; i < SPAN * SPAN; i++) {
                const int2 run = run_of(bins, corner, first + i);
                candidates += run.y - run.x;
            }
        }
        if (candidates > fair && candidates > LEAST_SHARE) {
            job.parts = (candidates - 1) / max(static_cast<int>(fair), LEAST_SHARE) + 1;
            job.split = atomicAdd(&bins.totals->split_tiles, 1);
            tile_job *extra = jobs + tiles + atomicAdd(&bins.totals->extra_jobs, job.parts - 1);
            for (int part = 1; part < job.parts; part++)
                extra[part - 1] = {job.tile, part, job.parts, job.split};
        }
        jobs[index] = job;
    }

    /* Returns false if this warp has no job. */
    __device__ bool take(const splat_bins &bins, tile_job *job) const
    {
        const int64_t index = kp_thread_index() / 32;
        if (index >= tiles && index - tiles >= bins.totals->extra_jobs)
            return false;
        copy_wide(job, &jobs[index]);
        return true;
    }

    int most_split() const
    {
        return budget < tiles ? budget : tiles;
    }
    int64_t blocks(int warps) const
    {
        return kp_ceil_div(int64_t{tiles} + budget, warps);
    }
};

/* A small scene cannot use the whole budget, and is spared the idle warps. */
inline job_list lay_out_jobs(const splat_scene &scene, splat_bins *bins, int64_t budget,
                             workspace_cursor *cursor)
{
    bins->tags = cursor->take<unsigned>(scene.n);
    const int tiles = bins->tiles.x * bins->tiles.y;
    const int64_t usable = int64_t{tiles} * (scene.n / LEAST_SHARE) + 1;
    if (budget > usable)
        budget = usable;
    return {cursor->take<tile_job>(tiles + budget), tiles, static_cast<int>(budget)};
}

/* A Gaussian seen from a tile. */
template <int G>
struct alignas(16) local_gaussian {
    float t_left; /* t_by_x dx, at the first column */
    float dy_top;
    float t_by_x, t_by_y, v_by_y;
    float color[G];

    /* t and v at the start of a row. The row's own offset is formed first: if t were stepped down
     * from the corner, a tiny sy would make t_by_y dy so large that t_left were lost beside it. */
    __device__ float2 start_of(int row) const
    {
        const float dy = dy_top + static_cast<float>(row);
        return make_float2(fmaf(t_by_y, dy, t_left), v_by_y * dy);
    }

    /* t and the weight at column i of such a row. `columns` has a bit for each that is kept. */
    __device__ __forceinline__ float2 at_column(float2 start, int i, unsigned columns) const
    {
        const float t = i ? fmaf(t_by_x, static_cast<float>(i), start.x) : start.x;
        return make_float2(t, columns >> i & 1U ? kp_exp2(fmaf(-t, t, -start.y * start.y)) : 0);
    }
};

/* A window on a tile has bit i for each column inside it, and bit TILE + j for each row. */
constexpr unsigned WHOLE_TILE = (1U << 2 * TILE) - 1;

/* The columns of a row that are inside the window, as bits. */
__device__ inline unsigned window_row(unsigned window, int row)
{
    return window >> (TILE + row) & 1U ? window : 0;
}

struct tile_queues {
    int boxed[BATCH + 32]; /* slots whose box meets the tile */
    int touching[64];      /* those whose ellipse does too */
};

template <int G>
struct tile_view {
    const splat_scene &scene;
    const splat_bins &bins;
    int group; /* of channels: each row of the grid of blocks takes one */
    const splat_record<G> *records;
    int2 corner;

    __device__ tile_view(const splat_scene &whole, const splat_bins &sorted, int tile)
        : scene(whole), bins(sorted), group(static_cast<int>(blockIdx.y)),
          records(sorted.records_of<G>(whole, group)), corner(corner_of(sorted, tile))
    {
    }

    __device__ tile_column column_in_image() const
    {
        const int column = corner.x + kp_lane() / G;
        const int channel = group * G + kp_lane() % G;
        const bool exists =
            kp_lane() < TILE * G && column < scene.x.size && channel < scene.channels;
        return {(int64_t{corner.y} * scene.x.size + column) * scene.channels + channel,
                scene.x.size * scene.channels, exists ? scene.y.size - corner.y : 0};
    }

    /* Whether t^2 + v^2 comes under the limit anywhere on the tile. Its least value over the
     * columns is convex in dy, so the best row of all, moved into the tile, is the tile's best. */
    __device__ bool touches(int slot) const
    {
        constexpr float HALF = (TILE - 1) / 2.0F;
        constexpr float WIDE_HALF = HALF + 0x1p-16F;
        splat_record<G> r;
        copy_wide(&r, records + slot);
        const float dx = scene.x.offset(r.x, corner.x) + HALF;
        const float dy = scene.y.offset(r.y, corner.y) + HALF;
        const float nearest_dx = fminf(fmaxf(0, dx - WIDE_HALF), dx + WIDE_HALF);
        const float ideal_dy = __fdividef(-r.t_by_y * (r.t_by_x * nearest_dx),
                                          r.t_by_y * r.t_by_y + r.v_by_y * r.v_by_y);
        const float best_dy = fminf(fmaxf(ideal_dy, dy - WIDE_HALF), dy + WIDE_HALF);
        const float t = fmaxf(fabsf(r.t_by_x * dx + r.t_by_y * best_dy) - r.t_by_x * WIDE_HALF, 0);
        const float v = r.v_by_y * best_dy;
        return t * t + v * v <= scene.limit();
    }

    /* Bit i for each of the tile's pixels along one axis that is inside the window. */
    __device__ unsigned window_bits(image_axis axis, float centre, int first) const
    {
        const int2 inside = pixels_within(axis, centre, scene.dmax);
        return inside.y < first || inside.x >= first + TILE
                   ? 0
                   : (2U << min(inside.y - first, TILE - 1)) - (1U << max(inside.x - first, 0));
    }

    /* Also gives the pixels to keep, which are all unless the window's edge may cross the tile. */
    __device__ local_gaussian<G> localise(int slot, unsigned *window) const
    {
        splat_record<G> r;
        copy_wide(&r, records + slot);
        const float dx = scene.x.offset(r.x, corner.x);
        const float dy = scene.y.offset(r.y, corner.y);
        const float safe = scene.dmax * (1 - 0x1p-20F);
        const bool inside = fmaxf(-dx, dx + TILE) < safe * scene.x.scale &&
                            fmaxf(-dy, dy + TILE) < safe * scene.y.scale;
        *window = inside ? WHOLE_TILE
                         : window_bits(scene.x, r.x, corner.x) | window_bits(scene.y, r.y, corner.y)
                                                                     << TILE;

        local_gaussian<G> local = {r.t_by_x * dx, dy, r.t_by_x, r.t_by_y, r.v_by_y, {}};
#pragma unroll
        for (int c = 0; c < G; c++)
            local.color[c] = r.color[c];
        return local;
    }
};

/* Adds the slots of the lanes that `keep` theirs, and returns the new length. */
__device__ inline int enqueue(int *queue, int length, int slot, bool keep)
{
    const unsigned keeping = __ballot_sync(KP_ALL_LANES, keep);
    if (keep)
        queue[length + count_lanes_below(keeping)] = slot;
    return length + __popc(keeping);
}

/* A tile's runs, one to a lane, cut into batches that are numbered through. */
struct tile_batches {
    int end_slot, end_batch; /* of this lane's run */
    int base;                /* batch b of that run starts at slot base + b BATCH */
    unsigned tag;            /* of the tile, on that run's level */
    int count;

    __device__ tile_batches(const splat_bins &bins, int2 corner)
    {
        const int2 run = run_of(bins, corner, kp_lane());
        const int batches = (run.y - run.x + BATCH - 1) / BATCH;
        end_slot = run.y;
        end_batch = kp_warp_running_sum(batches);
        base = run.x - BATCH * (end_batch - batches);
        tag = tag_of_tile(level_of_run(bins, kp_lane()).shift, corner);
        count = __shfl_sync(KP_ALL_LANES, end_batch, 31);
    }

    /* Queues the slots of a batch whose box meets the tile, and returns the queue's new length. */
    __device__ int cull_boxes(const unsigned *tags, int batch, int *queue, int length) const
    {
        const int owner = __popc(__ballot_sync(KP_ALL_LANES, end_batch <= batch));
        const int first = __shfl_sync(KP_ALL_LANES, base, owner) + BATCH * batch + kp_lane();
        const int left = __shfl_sync(KP_ALL_LANES, end_slot, owner) - first;
        const unsigned tile = __shfl_sync(KP_ALL_LANES, tag, owner);
        const unsigned *mine = tags + first;
        unsigned boxes[BATCH / 32];
#pragma unroll
        for (int i = 0; i < BATCH / 32; i++)
            boxes[i] = 32 * i < left ? mine[32 * i] : tile + 1; /* which does not meet it */
#pragma unroll
        for (int i = 0; i < BATCH / 32; i++)
            length = enqueue(queue, length, first + 32 * i, tags_meet(tile, boxes[i]));
        return length;
    }
};

/* The whole warp calls `visit(slots, count)` for the job's Gaussians, 32 at a time but for the
 * last. */
template <int G, typename Visit>
__device__ __forceinline__ void walk_tile(const tile_view<G> &view, const tile_job &job,
                                          tile_queues *queues, Visit visit)
{
    const tile_batches batches(view.bins, view.corner);
    int batch = job.part;
    int boxed = 0;
    int touching = 0;
    for (;; __syncwarp()) {
        const bool more = batch < batches.count;
        if (touching >= 32 || (touching > 0 && boxed == 0 && !more)) {
            const int count = min(touching, 32);
            touching -= count;
            visit(queues->touching + touching, count);
        } else if (boxed >= 32 || (boxed > 0 && !more)) {
            const int count = min(boxed, 32);
            boxed -= count;
            const int slot = queues->boxed[boxed + min(kp_lane(), count - 1)];
            touching =
                enqueue(queues->touching, touching, slot, view.touches(slot) && kp_lane() < count);
        } else if (more) {
            boxed = batches.cull_boxes(view.bins.tags, batch, queues->boxed, boxed);
            batch += job.parts;
        } else {
            return;
        }
    }
}

} // namespace

#endif
