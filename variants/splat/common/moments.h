/* The backward pass over sorted Gaussians. Kernels sum the moments of gradients.h into a table, and
 * a last one turns those into gradients. */
#ifndef VARIANTS_SPLAT_COMMON_MOMENTS_H
#define VARIANTS_SPLAT_COMMON_MOMENTS_H

#include "variants/splat/common/gradients.h"
#include "variants/splat/common/sort.h"

namespace
{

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
        float by_weight = grad[0] * color[0];
#pragma unroll
        for (int c = 0; c < G; c++) {
            at[SUM_COLOR + c] = fmaf(weight, grad[c], at[SUM_COLOR + c]);
            if (c > 0)
                by_weight = fmaf(grad[c], color[c], by_weight);
        }
        const float weight_t = weight * t;
        row->m = fmaf(by_weight, weight, row->m);
        row->mt = fmaf(by_weight, weight_t, row->mt);
        row->mtt = fmaf(by_weight * weight_t, t, row->mtt);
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
