/* The last kernel of the backward pass of patches.cu: from moments to gradients. */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_FINISH_H
#define VARIANTS_SPLAT_COMMON_PATCHES_FINISH_H

#include "kernproof/device/chain.h"
#include "variants/splat/common/gradients.h"
#include "variants/splat/common/patches/canvas.h"
#include "variants/splat/common/patches/moments.h"

namespace
{

constexpr int FINISH_THREADS = 128;

/* As shape_gradients, from moments in t, with all that does not depend on them worked out before
 * they come. An invalid Gaussian has sums of zero, and gets factors that keep them so. */
struct gradient_map {
    float stretch = 0, t_by_v = 0, per_sx = 0, per_sy = 0;
    float gain = 1; /* of all the sums */

    __device__ gradient_map(const canvas_layer &image, int64_t index)
    {
        const splat_scene &scene = image.scene;
        const gaussian g(scene, index);
        if (!g.valid())
            return;
        stretch = rsqrtf(fmaf(-g.rho, g.rho, 1));
        t_by_v = -g.rho * stretch;
        per_sx = scene.x.scale * kp_fast_reciprocal(scene.x.sigma_in_pixels(g.sx));
        per_sy = scene.y.scale * kp_fast_reciprocal(scene.y.sigma_in_pixels(g.sy));
    }

    /* Whole warps call it. The second argument is the sum of the terms themselves. */
    __device__ axis_moments in_t(const axis_moments &kept, float) const
    {
        return kept.sheared(shear_to_t(t_by_v));
    }

    __device__ void by_sigmas(const axis_moments &sums, float *to) const
    {
        constexpr float UNIT = 1 / (PER_SIGMA * PER_SIGMA);
        to[0] = fmaf(-t_by_v, sums.uv, sums.uu) * UNIT * per_sx;
        to[1] = fmaf(t_by_v, sums.uv, sums.vv) * UNIT * per_sy;
        to[2] = fmaf(t_by_v, sums.uu, sums.uv) * UNIT * stretch;
    }

    __device__ void by_centre(const axis_moments &sums, float *to) const
    {
        constexpr float UNIT = 1 / PER_SIGMA;
        to[0] = sums.u * stretch * UNIT * per_sx;
        to[1] = fmaf(t_by_v, sums.u, sums.v) * UNIT * per_sy;
    }
};

/* Stores the warp's rows of `width` values, which lie in shared memory, coalesced. */
__device__ __forceinline__ void store_rows(const float *rows, int count, int width, float *to)
{
    __syncwarp();
#pragma unroll 1
    for (int first = kp_lane(); first < count * width; first += 3 * 32)
#pragma unroll
        for (int step = 0; step < 3; step++)
            if (first + 32 * step < count * width)
                to[first + 32 * step] = rows[first + 32 * step];
    __syncwarp();
}

/* A thread for each Gaussian. */
template <typename Map>
__global__ void __launch_bounds__(FINISH_THREADS)
    finish_moments(const __grid_constant__ canvas_layer image, const axis_moments *totals,
                   gradient_tensors out)
{
    const splat_scene &scene = image.scene;
    KP_SHARED_DYNAMIC(all_rows, float);
    float *rows = all_rows + warp_index() * 32 * max(scene.channels, 3);
    const int64_t first = kp_thread_index() - kp_lane();
    const int count = static_cast<int>(min(scene.n - first, int64_t{32}));
    const int64_t index = min(kp_thread_index(), int64_t{scene.n - 1});
    const Map map(image, index);

    axis_moments all = {};
    float zeroth = 0;
#pragma unroll 1
    for (int group = 0; group < scene.groups; group++) {
        float color[GROUP];
        load_group<GROUP>(scene, scene.colors, index, group, color);
        const float divisor = divisor_of(color);
        kp_chain_wait();
        axis_moments sums;
        copy_wide(&sums, totals + int64_t{group} * scene.n + index);
        all = {fmaf(sums.u, divisor, all.u),   fmaf(sums.v, divisor, all.v),
               fmaf(sums.uu, divisor, all.uu), fmaf(sums.uv, divisor, all.uv),
               fmaf(sums.vv, divisor, all.vv), {}};
#pragma unroll
        for (int c = 0; c < GROUP; c++) {
            zeroth = fmaf(color[c], sums.color[c], zeroth);
            if (group * GROUP + c < scene.channels)
                rows[kp_lane() * scene.channels + group * GROUP + c] = sums.color[c] * map.gain;
        }
    }
    store_rows(rows, count, scene.channels, out.colors + first * scene.channels);

    all = map.in_t(all, zeroth);
    map.by_sigmas(all, rows + 3 * kp_lane());
    store_rows(rows, count, 3, out.sigmas + 3 * first);
    map.by_centre(all, rows + 2 * kp_lane());
    store_rows(rows, count, 2, out.coords + 2 * first);
}

} // namespace

#endif
