/* The backward pass by moments. With m a pair's weight times the product of its colour and the
 * image's gradient, the gradients of a Gaussian's shape and centre are linear in five sums: of m t,
 * m v, m t^2, m t v and m v^2. Kernels gather those, and a last one turns them into gradients. */
#ifndef VARIANTS_SPLAT_COMMON_MOMENTS_H
#define VARIANTS_SPLAT_COMMON_MOMENTS_H

#include "variants/splat/common/sort.h"

namespace
{

enum { SUM_T, SUM_V, SUM_TT, SUM_TV, SUM_VV, SUM_COLOR };

/* Along a row v is fixed, so three sums are enough. */
struct row_moments {
    float m, mt, mtt;
};

template <int G>
struct alignas(16) moments {
    static constexpr int USED = SUM_COLOR + G;
    float at[(USED + 3) / 4 * 4];

    __device__ __forceinline__ void add_pair(row_moments *row, float weight, float t,
                                             const float *grad, const float *color)
    {
        float pull = grad[0] * color[0];
#pragma unroll
        for (int c = 0; c < G; c++) {
            at[SUM_COLOR + c] = fmaf(weight, grad[c], at[SUM_COLOR + c]);
            if (c > 0)
                pull = fmaf(grad[c], color[c], pull);
        }
        const float weight_t = weight * t;
        row->m = fmaf(pull, weight, row->m);
        row->mt = fmaf(pull, weight_t, row->mt);
        row->mtt = fmaf(pull * weight_t, t, row->mtt);
    }

    __device__ __forceinline__ void add_row(const row_moments &row, float v)
    {
        const float mv = row.m * v;
        at[SUM_T] += row.mt;
        at[SUM_V] += mv;
        at[SUM_TT] += row.mtt;
        at[SUM_TV] = fmaf(row.mt, v, at[SUM_TV]);
        at[SUM_VV] = fmaf(mv, v, at[SUM_VV]);
    }
};

/* Partial sums by group, part and slot. */
template <int G>
struct moment_table {
    moments<G> *sums;
    int parts;

    __device__ moments<G> *row(const splat_scene &scene, int group, int part) const
    {
        return sums + int64_t{group * parts + part} * scene.n;
    }
};

struct gradient_tensors {
    float *sigmas, *coords, *colors;
};

/* In sigmas T = (U - rho V) stretch and V are independent, and the exponent is -(T^2 + V^2) / 2. */
__device__ inline void shape_gradients(const splat_scene &scene, const gaussian &g,
                                       const float *sums, float *by_sigma, float *by_centre)
{
    constexpr float FIRST = 1 / PER_SIGMA;
    constexpr float SECOND = FIRST * FIRST;
    const float stretch = g.stretch();
    const float shear = g.rho * stretch;
    const float per_sx = 1 / fmaxf(g.sx, LEAST_SIGMA / scene.x.scale);
    const float per_sy = 1 / fmaxf(g.sy, LEAST_SIGMA / scene.y.scale);
    by_sigma[0] = (sums[SUM_TT] + shear * sums[SUM_TV]) * SECOND * per_sx;
    by_sigma[1] = (sums[SUM_VV] - shear * sums[SUM_TV]) * SECOND * per_sy;
    by_sigma[2] = (sums[SUM_TV] - shear * sums[SUM_TT]) * SECOND * stretch;
    by_centre[0] = stretch * sums[SUM_T] * FIRST * per_sx;
    by_centre[1] = (sums[SUM_V] - shear * sums[SUM_T]) * FIRST * per_sy;
}

/* A thread for each Gaussian, which adds its parts in a fixed order. */
template <int G>
__global__ void write_gradients(splat_scene scene, const __grid_constant__ splat_bins bins,
                                moment_table<G> table, gradient_tensors out)
{
    kp_chain_wait();
    const int64_t index = kp_thread_index();
    if (index >= scene.n)
        return;
    const gaussian g(scene, index);
    const int slot = bins.slot_of(index);
    moments<G> total = {};
    for (int group = 0; group < scene.groups; group++) {
        for (int part = 0; slot >= 0 && part < table.parts; part++) {
            moments<G> sums;
            copy_wide(&sums, table.row(scene, group, part) + slot);
#pragma unroll
            for (int i = 0; i < moments<G>::USED; i++)
                total.at[i] += sums.at[i];
        }
#pragma unroll
        for (int c = 0; c < G; c++) {
            if (group * G + c < scene.channels)
                out.colors[index * scene.channels + group * G + c] = total.at[SUM_COLOR + c];
            total.at[SUM_COLOR + c] = 0;
        }
    }
    float by_sigma[3] = {};
    float by_centre[2] = {};
    if (slot >= 0)
        shape_gradients(scene, g, total.at, by_sigma, by_centre);
    for (int i = 0; i < 3; i++)
        out.sigmas[3 * index + i] = by_sigma[i];
    for (int i = 0; i < 2; i++)
        out.coords[2 * index + i] = by_centre[i];
}

/* Ends a chain. */
template <int G>
kp_status finish_gradients(const kp_splat_args *args, const splat_scene &scene,
                           const splat_bins &bins, moment_table<G> table, const kp_context *context)
{
    const gradient_tensors out = {args->grad_sigmas, args->grad_coords, args->grad_colors};
    return kp_launch_chained(write_gradients<G>, kp_ceil_div(scene.n, BIN_BLOCK), BIN_BLOCK, 0,
                             context, scene, bins, table, out);
}

} // namespace

#endif
