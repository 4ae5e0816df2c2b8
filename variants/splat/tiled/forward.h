/* The forward pass of tiled.cu. Eight lanes hold the eight rows of a tile, so a warp draws four
 * Gaussians at a time into four copies of it, and adds those at the end. */
#ifndef VARIANTS_SPLAT_TILED_FORWARD_H
#define VARIANTS_SPLAT_TILED_FORWARD_H

#include "variants/splat/common/sort.h"
#include "variants/splat/tiled/knobs.h"
#include "variants/splat/tiled/tiles.h"

namespace
{

constexpr int COPIES = 32 / TILE;

/* Where the parts of a split tile add up their sums. */
template <int G>
struct alignas(16) split_tile {
    tile_row<G> sums[TILE];
    int arrived;
};

template <int G>
union forward_shared {
    struct {
        local_gaussian<G> gaussians[32];
        unsigned windows[32];
        tile_queues queues;
    } walk;
    tile_row<G> rows[32];
};

struct forward_target {
    void *image;
    bool accumulate;
};

template <int G, bool Windowed>
__device__ __forceinline__ void draw(const forward_shared<G> &shared, int count, tile_row<G> *sums)
{
    const int row = kp_lane() % TILE;
#pragma unroll 2
    for (int first = 0; first < count; first += COPIES) {
        const int mine = first + kp_lane() / TILE;
        local_gaussian<G> g;
        copy_wide(&g, &shared.walk.gaussians[mine]);
        const unsigned columns = Windowed ? window_row(shared.walk.windows[mine], row) : WHOLE_TILE;
        const float2 start = g.start_of(row);
#pragma unroll
        for (int i = 0; i < TILE; i++) {
            const float weight = g.at_column(start, i, columns).y;
#pragma unroll
            for (int c = 0; c < G; c++)
                sums->at[i * G + c] = fmaf(weight, g.color[c], sums->at[i * G + c]);
        }
    }
}

/* From here on, lane i holds value i of each row. */
template <int G>
__device__ __forceinline__ void add_copies(forward_shared<G> *shared, const tile_row<G> &sums,
                                           float *values)
{
    copy_wide(&shared->rows[kp_lane()], &sums);
    __syncwarp();
    const int mine = min(kp_lane(), TILE * G - 1);
#pragma unroll
    for (int row = 0; row < TILE; row++) {
        const tile_row<G> *copy = &shared->rows[row];
        values[row] = (copy[0].at[mine] + copy[TILE].at[mine]) +
                      (copy[2 * TILE].at[mine] + copy[3 * TILE].at[mine]);
    }
}

/* Returns true, with the whole tile's values, in the part that comes last. */
template <int G>
__device__ __forceinline__ bool join_parts(split_tile<G> *place, int parts, float *values)
{
    const bool used = kp_lane() < TILE * G;
#pragma unroll
    for (int row = 0; row < TILE; row++)
        if (used)
            atomicAdd(&place->sums[row].at[kp_lane()], values[row]);
    __threadfence();
    __syncwarp();
    const bool last = kp_lane() == 0 && atomicAdd(&place->arrived, 1) == parts - 1;
    if (!__any_sync(KP_ALL_LANES, last))
        return false;
    __threadfence();
#pragma unroll
    for (int row = 0; row < TILE; row++)
        if (used)
            values[row] = __ldcg(&place->sums[row].at[kp_lane()]);
    return true;
}

__device__ __forceinline__ void store_column(kp_dtype dtype, tile_column column,
                                             forward_target target, float *values)
{
    with_storage(dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        T *top = static_cast<T *>(target.image) + column.first;
#pragma unroll
        for (int row = 0; row < TILE; row++)
            if (target.accumulate && row < column.rows)
                values[row] += kp_widen(top[row * column.step]);
#pragma unroll
        for (int row = 0; row < TILE; row++)
            if (row < column.rows)
                top[row * column.step] = kp_narrow<T>(values[row]);
    });
}

/* With room for a fourth block, the tile's sums would push other values out of the registers. */
template <int G>
__global__ void __launch_bounds__(MOST_THREADS, 3)
    draw_tiles(const __grid_constant__ splat_scene scene, const __grid_constant__ splat_bins bins,
               job_list jobs, split_tile<G> *split_tiles, forward_target target)
{
    KP_SHARED_DYNAMIC(all_shared, forward_shared<G>);
    forward_shared<G> &shared = all_shared[threadIdx.x / 32];
    kp_chain_wait();
    tile_job job;
    if (!jobs.take(bins, &job))
        return;
    const tile_view<G> view(scene, bins, job.tile);

    tile_row<G> sums = {};
    walk_tile(view, job, &shared.walk.queues, [&](const int *slots, int count) {
        /* Lanes past the count fill the last step with Gaussians of no colour. */
        unsigned window = WHOLE_TILE;
        local_gaussian<G> g = {};
        if (kp_lane() < count)
            g = view.localise(slots[kp_lane()], &window);
        copy_wide(&shared.walk.gaussians[kp_lane()], &g);
        shared.walk.windows[kp_lane()] = window;
        __syncwarp();
        if (__any_sync(KP_ALL_LANES, window != WHOLE_TILE))
            draw<G, true>(shared, count, &sums);
        else
            draw<G, false>(shared, count, &sums);
    });

    float values[TILE];
    add_copies(&shared, sums, values);
    if (job.parts == 1 ||
        join_parts(&split_tiles[job.split * scene.groups + view.group], job.parts, values))
        store_column(scene.dtype, view.column_in_image(), target, values);
}

template <int G>
struct tiled_forward {
    splat_scene scene;
    splat_bins bins;
    job_list jobs;
    split_tile<G> *split_tiles;

    tiled_forward(const splat_scene &given, const kp_context *context, workspace_cursor *cursor)
        : scene(given), bins(lay_out_bins<G>(scene, cursor)),
          jobs(lay_out_jobs(scene, &bins, job_budget(context), cursor)),
          split_tiles(
              take_zeroed<split_tile<G>>(&bins, cursor, int64_t{jobs.most_split()} * scene.groups))
    {
    }

    kp_status launch(const kp_splat_args *args, const kp_context *context) const
    {
        KP_TRY(sort_gaussians<G>(scene, bins, jobs, jobs.tiles, context));
        const int warps = context->knobs[WARPS_KNOB];
        return kp_launch_chained(draw_tiles<G>, {jobs.blocks(warps), scene.groups}, 32 * warps,
                                 warps * sizeof(forward_shared<G>), context, scene, bins, jobs,
                                 split_tiles, forward_target{args->image, args->accumulate != 0});
    }
};

} // namespace

#endif
