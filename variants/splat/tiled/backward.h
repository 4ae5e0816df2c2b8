/* The backward pass of tiled.cu. The tile of the image's gradient lies in shared memory, and each
 * lane sums one Gaussian's moments over it, so every read of the tile serves the whole warp. */
#ifndef VARIANTS_SPLAT_TILED_BACKWARD_H
#define VARIANTS_SPLAT_TILED_BACKWARD_H

#include "variants/splat/common/moments.h"
#include "variants/splat/tiled/knobs.h"
#include "variants/splat/tiled/tiles.h"

namespace
{

template <int G>
struct backward_shared {
    tile_row<G> grads[TILE];
    moments<G> sums[32];
    tile_queues queues;
};

/* Zeros outside the image. */
template <int G>
__device__ __forceinline__ void load_column(kp_dtype dtype, tile_column column,
                                            const void *grad_image, tile_row<G> *rows)
{
    float values[TILE];
    with_storage(dtype, [&](auto type) {
        const auto *top =
            static_cast<const typename decltype(type)::type *>(grad_image) + column.first;
#pragma unroll
        for (int row = 0; row < TILE; row++)
            values[row] = row < column.rows ? kp_widen(top[row * column.step]) : 0;
    });
#pragma unroll
    for (int row = 0; row < TILE; row++)
        if (kp_lane() < TILE * G)
            rows[row].at[kp_lane()] = values[row];
}

template <int G, bool Windowed>
__device__ __forceinline__ moments<G> sum_tile(const tile_row<G> *grads, const local_gaussian<G> &g,
                                               unsigned window)
{
    moments<G> sums = {};
#pragma unroll 2
    for (int row = 0; row < TILE; row++) {
        tile_row<G> grad;
        copy_wide(&grad, &grads[row]);
        const unsigned columns = Windowed ? window_row(window, row) : WHOLE_TILE;
        const float2 start = g.start_of(row);
        row_moments along = {};
#pragma unroll
        for (int i = 0; i < TILE; i++) {
            const auto [t, weight] = g.at_column(start, i, columns);
            sums.add_pair(&along, weight, t, &grad.at[i * G], g.color);
        }
        sums.add_row(along, start.y);
    }
    return sums;
}

template <int G>
__global__ void __launch_bounds__(MOST_THREADS, 4)
    sum_tiles(const __grid_constant__ splat_scene scene, const __grid_constant__ splat_bins bins,
              job_list jobs, const void *grad_image, moment_table<G> table)
{
    KP_SHARED_DYNAMIC(all_shared, backward_shared<G>);
    backward_shared<G> &shared = all_shared[threadIdx.x / 32];
    kp_chain_release();
    kp_chain_wait();
    tile_job job;
    if (!jobs.take(bins, &job))
        return;
    const tile_view<G> view(scene, bins, job.tile);
    load_column(scene.dtype, view.column_in_image(), grad_image, shared.grads);

    walk_tile(view, job, &shared.queues, [&](const int *slots, int count) {
        const int slot = slots[min(kp_lane(), count - 1)];
        unsigned window = 0;
        const local_gaussian<G> g = view.localise(slot, &window);
        const moments<G> sums = __any_sync(KP_ALL_LANES, window != WHOLE_TILE)
                                    ? sum_tile<G, true>(shared.grads, g, window)
                                    : sum_tile<G, false>(shared.grads, g, window);
        moments<G> *totals = table.row(scene, view.group, 0);
        scatter_by_quads(shared.sums, sums, kp_lane() < count ? slot : -1,
                         [totals](int to, int first, kp_pack<float, 4> quad) {
                             kp_atomic_add(&totals[to].at[first], quad);
                         });
    });
}

template <int G>
struct tiled_backward {
    splat_scene scene;
    splat_bins bins;
    job_list jobs;
    moment_table<G> table;

    tiled_backward(const splat_scene &given, const kp_context *context, workspace_cursor *cursor)
        : scene(given), bins(lay_out_bins<G>(scene, cursor)),
          jobs(lay_out_jobs(scene, &bins, job_budget(context), cursor)),
          table{take_zeroed<moments<G>>(&bins, cursor, int64_t{scene.n} * scene.groups), 1}
    {
    }

    kp_status launch(const kp_splat_args *args, const kp_context *context) const
    {
        KP_TRY(sort_gaussians<G>(scene, bins, jobs, jobs.tiles, context));
        const int warps = context->knobs[WARPS_KNOB];
        KP_TRY(kp_launch_chained(sum_tiles<G>, {jobs.blocks(warps), scene.groups}, 32 * warps,
                                 warps * sizeof(backward_shared<G>), context, scene, bins, jobs,
                                 args->grad_image, table));
        return finish_gradients(args, scene, bins, table, context);
    }
};

} // namespace

#endif
