/* The transpose of merge.h: it filters the image's gradient onto the coarse levels' nodes. A block
 * takes a strip of one level, and one group of channels. It filters down the columns straight from
 * global memory, and then along the rows. */
#ifndef VARIANTS_SPLAT_PYRAMID_RESTRICT_H
#define VARIANTS_SPLAT_PYRAMID_RESTRICT_H

#include "kernproof/device/chain.h"
#include "variants/splat/pyramid/levels.h"

namespace
{

constexpr int STRIP_ROWS = 4;     /* of nodes */
constexpr int STRIP_PIXELS = 128; /* across */
constexpr int STRIP_THREADS = STRIP_PIXELS * GROUP;
/* A strip reads 2^level times as many rows of pixels, and has so many loads in flight. */
constexpr int STRIP_SPAN = TAPS + STRIP_ROWS - 1;

/* Few enough registers that two strips fit beside a block that bins. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr int STRIP_BLOCKS = 2; /* Turing holds 1024 threads */
#else
constexpr int STRIP_BLOCKS = 3;
#endif

/* Across. */
__host__ __device__ inline int strip_nodes(int level)
{
    return (STRIP_PIXELS >> level) - TAPS + 1;
}

struct strip_grid {
    int columns, count;

    strip_grid(const pyramid_canvas &canvas, int level)
        : columns(
              static_cast<int>(kp_ceil_div(canvas.layers[level].scene.x.size, strip_nodes(level)))),
          count(columns *
                static_cast<int>(kp_ceil_div(canvas.layers[level].scene.y.size, STRIP_ROWS)))
    {
    }
};

/* The coarsest level's taps hold those of the others. */
using all_taps = filter_taps<LEVELS - 1>;

__device__ inline float tap_at(const all_taps &taps, int i, int level)
{
    return i >= 0 && i < TAPS << level ? taps.at[i << (LEVELS - 1 - level)] : 0;
}

struct strip_shared {
    /* By row of pixels, and row of nodes. They are zero outside the image, so no load needs a test.
     */
    kp_pack<float, STRIP_ROWS> down[STRIP_SPAN << (LEVELS - 1)];
    kp_pack<float, 4> across[TAPS / 4 << (LEVELS - 1)];
    float rows[STRIP_ROWS][STRIP_THREADS + GROUP]; /* padded, for the banks */
};

struct node_strip {
    const splat_scene &scene;
    int level;
    int left, top; /* in nodes */
    int channel;   /* of this thread */

    __device__ int first_pixel(int node) const
    {
        return (node - TAPS + 1) * (1 << level);
    }

    __device__ void set_taps(const all_taps &taps, strip_shared *shared) const
    {
        const int thread = static_cast<int>(threadIdx.x);
        const int i = thread / STRIP_ROWS;
        const int j = thread % STRIP_ROWS;
        const int row = first_pixel(top) + i;
        if (i < STRIP_SPAN << level)
            shared->down[i].at[j] =
                row >= 0 && row < scene.y.size ? tap_at(taps, i - (j << level), level) : 0;
        if (thread < TAPS << level)
            shared->across[thread / 4].at[thread % 4] = tap_at(taps, thread, level);
    }

    template <typename T>
    __device__ __forceinline__ void filter_column(const T *gradient, const strip_shared &shared,
                                                  float *nodes) const
    {
        const int column = first_pixel(left) + static_cast<int>(threadIdx.x) / GROUP;
        if (column < 0 || column >= scene.x.size || channel >= scene.channels)
            return;
        const auto *from =
            reinterpret_cast<const char *>(gradient + (column * scene.channels + channel));
        const unsigned pitch = scene.x.size * scene.channels * sizeof(T);
#pragma unroll 1
        for (int first = 0; first < STRIP_SPAN << level; first += STRIP_SPAN) {
            T values[STRIP_SPAN];
#pragma unroll
            for (int i = 0; i < STRIP_SPAN; i++) {
                const unsigned row = min(max(first_pixel(top) + first + i, 0), scene.y.size - 1);
                values[i] = *reinterpret_cast<const T *>(from + uint64_t{row} * pitch);
            }
#pragma unroll
            for (int i = 0; i < STRIP_SPAN; i++) {
                const auto taps = kp_load<STRIP_ROWS>(shared.down[first + i].at);
#pragma unroll
                for (int j = 0; j < STRIP_ROWS; j++)
                    nodes[j] = fmaf(taps.at[j], kp_widen(values[i]), nodes[j]);
            }
        }
    }

    __device__ __forceinline__ void filter_rows(const strip_shared &shared,
                                                const canvas_layer &layer) const
    {
        const int thread = static_cast<int>(threadIdx.x);
        const int row = thread / GROUP % STRIP_ROWS;
        if (top + row >= layer.scene.y.size || channel >= scene.channels)
            return;
        const int nodes = min(strip_nodes(level), layer.scene.x.size - left);
#pragma unroll 1
        for (int node = thread / (GROUP * STRIP_ROWS); node < nodes;
             node += STRIP_PIXELS / STRIP_ROWS) {
            const float *pixels = &shared.rows[row][(node << level) * GROUP + thread % GROUP];
            float sum = 0;
#pragma unroll 4
            for (int quad = 0; quad < TAPS / 4 << level; quad++) {
                const auto taps = kp_load<4>(shared.across[quad].at);
#pragma unroll
                for (int i = 0; i < 4; i++)
                    sum = fmaf(taps.at[i], pixels[(4 * quad + i) * GROUP], sum);
            }
            const int64_t place = int64_t{top + row} * layer.scene.x.size + left + node;
            static_cast<float *>(layer.image)[place * scene.channels + channel] = sum;
        }
    }
};

/* It runs beside binning, with which it shares no memory, and so waits for that only at its end. */
__global__ void __launch_bounds__(STRIP_THREADS, STRIP_BLOCKS)
    restrict_gradient(const __grid_constant__ pyramid_canvas canvas,
                      const __grid_constant__ all_taps taps, strip_grid half, strip_grid quarter)
{
    kp_chain_release();
    KP_SHARED(shared, strip_shared);
    const int block = static_cast<int>(blockIdx.x);
    const int level = block < quarter.count ? 2 : 1;
    const int number = level == 2 ? block : block - quarter.count;
    const int columns = level == 2 ? quarter.columns : half.columns;
    const node_strip strip = {canvas.given, level, number % columns * strip_nodes(level),
                              number / columns * STRIP_ROWS,
                              static_cast<int>(blockIdx.y * GROUP + threadIdx.x % GROUP)};
    strip.set_taps(taps, &shared);
    __syncthreads();

    float nodes[STRIP_ROWS] = {};
    with_storage(canvas.given.dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        strip.filter_column(static_cast<const T *>(canvas.layers[0].gradient), shared, nodes);
    });
#pragma unroll
    for (int j = 0; j < STRIP_ROWS; j++)
        shared.rows[j][threadIdx.x] = nodes[j];
    __syncthreads();

    strip.filter_rows(shared, canvas.layers[level]);
    if (blockIdx.x == gridDim.x - 1)
        kp_chain_wait();
}

inline kp_status launch_restriction(const pyramid_canvas &canvas, const kp_context *context)
{
    constexpr all_taps taps;
    const strip_grid half(canvas, 1);
    const strip_grid quarter(canvas, 2);
    return kp_launch_chained(restrict_gradient, {half.count + quarter.count, canvas.given.groups},
                             STRIP_THREADS, 0, context, canvas, taps, half, quarter);
}

} // namespace

#endif
