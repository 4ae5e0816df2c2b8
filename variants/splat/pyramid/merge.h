/* The last kernel of the forward pass of pyramid.cu: it filters the coarse levels, and adds them to
 * the finest. A block takes a tile of the image and one group of channels. It filters down the
 * columns straight from global memory, and then along the rows. */
#ifndef VARIANTS_SPLAT_PYRAMID_MERGE_H
#define VARIANTS_SPLAT_PYRAMID_MERGE_H

#include "kernproof/device/chain.h"
#include "variants/splat/pyramid/levels.h"

namespace
{

/* Pixels along an axis that a thread works out together, from the same loads. */
constexpr int RUN = 4;

/* Adds to a run of pixels. `node(0)` is the first that its first pixel takes. */
template <int Level, typename Node>
__device__ __forceinline__ void spread_nodes(Node node, float *pixels)
{
    constexpr filter_taps<Level> taps;
    float sums[RUN] = {};
    constexpr int NODES = TAPS + RUN / taps.STEP - 1;
#pragma unroll
    for (int step = 0; step < NODES; step++) {
        /* From both ends inwards, so that few roundings come after the large terms. */
        const int j = step % 2 ? NODES - 1 - step / 2 : step / 2;
        const float value = node(j);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            if (const int tap = i + (TAPS - 1 - j) * taps.STEP; tap >= 0 && tap < taps.COUNT)
                sums[i] = fmaf(taps.at[tap], value, sums[i]);
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        pixels[i] += sums[i];
}

constexpr int TILE_WIDTH = REGION, TILE_HEIGHT = 2 * RUN;

/* One level, filtered down its columns. */
template <int Level>
struct level_tile {
    static constexpr int VALUES = ((TILE_WIDTH >> Level) + TAPS - 1) * GROUP; /* of a row */
    static constexpr int ITEMS = TILE_HEIGHT / RUN * VALUES;
    static constexpr int THREADS = 32 * kp_ceil_div(ITEMS, 32);
    float rows[TILE_HEIGHT][VALUES];

    /* The coarse layers cover whole tiles, so only the channel needs a test. */
    __device__ __forceinline__ void load(const pyramid_canvas &canvas, int2 corner, int item)
    {
        const canvas_layer &layer = canvas.layers[Level];
        const int channels = layer.scene.channels;
        const int row = item / VALUES * RUN;
        const int value = item % VALUES;
        const int channel = static_cast<int>(blockIdx.y) * GROUP + value % GROUP;
        if (item >= ITEMS || channel >= channels)
            return;
        const int pitch = layer.scene.x.size * channels;
        const float *top = static_cast<const float *>(layer.image) +
                           int64_t{(corner.y + row) >> Level} * pitch +
                           ((corner.x >> Level) + value / GROUP) * channels + channel;
        float pixels[RUN] = {};
        spread_nodes<Level>([=](int j) { return top[j * pitch]; }, pixels);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            rows[row + i][value] = pixels[i];
    }

    __device__ __forceinline__ void add_to(int row, int column, int channel, float *pixels) const
    {
        const float *left = &rows[row][(column >> Level) * GROUP + channel];
        spread_nodes<Level>([=](int j) { return left[j * GROUP]; }, pixels);
    }
};

struct merge_shared {
    level_tile<1> half;
    level_tile<2> quarter;
};

constexpr int MERGE_THREADS = level_tile<1>::THREADS + level_tile<2>::THREADS;

/* Adds the levels up, into `target`. */
__global__ void __launch_bounds__(MERGE_THREADS)
    merge_levels(const __grid_constant__ pyramid_canvas canvas, int tile_columns, void *target,
                 bool accumulate)
{
    constexpr int ROW_THREADS = TILE_WIDTH / RUN * GROUP;
    KP_SHARED_DYNAMIC(shared, merge_shared);
    const splat_scene &scene = canvas.given;
    const int thread = static_cast<int>(threadIdx.x);
    const int tile = static_cast<int>(blockIdx.x);
    const int2 corner =
        make_int2(tile % tile_columns * TILE_WIDTH, tile / tile_columns * TILE_HEIGHT);
    const int row = thread / ROW_THREADS;
    const int column = thread % ROW_THREADS / GROUP * RUN;
    const int channel = static_cast<int>(blockIdx.y) * GROUP + thread % GROUP;
    const bool has_run =
        row < min(TILE_HEIGHT, scene.y.size - corner.y) && channel < scene.channels;
    const int count = has_run ? scene.x.size - corner.x - column : 0;
    const int64_t first =
        (int64_t{corner.y + row} * scene.x.size + corner.x + column) * scene.channels + channel;

    kp_chain_wait();
    float fine[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        fine[i] =
            i < count
                ? static_cast<const float *>(canvas.layers[0].image)[first + i * scene.channels]
                : 0;
    if (thread < level_tile<1>::THREADS)
        shared->half.load(canvas, corner, thread);
    else
        shared->quarter.load(canvas, corner, thread - level_tile<1>::THREADS);
    __syncthreads();
    if (count <= 0)
        return;

    shared->half.add_to(row, column, thread % GROUP, fine);
    shared->quarter.add_to(row, column, thread % GROUP, fine);
    with_storage(scene.dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        T *pixels = static_cast<T *>(target) + first;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            if (T *pixel = pixels + i * scene.channels; i < count)
                *pixel = kp_narrow<T>(accumulate ? fine[i] + kp_widen(*pixel) : fine[i]);
    });
}

inline kp_status launch_merge(const pyramid_canvas &canvas, const kp_splat_args *args,
                              const kp_context *context)
{
    const int64_t columns = kp_ceil_div(args->width, TILE_WIDTH);
    const int64_t tiles = columns * kp_ceil_div(args->height, TILE_HEIGHT);
    const int groups = canvas.given.groups;
    return kp_launch_chained(
        merge_levels, {tiles, groups}, MERGE_THREADS,
        spreading_shared_bytes(tiles * groups, sizeof(merge_shared), context->device), context,
        canvas, static_cast<int>(columns), args->image, args->accumulate != 0);
}

} // namespace

#endif
