/* One item's share of a Gaussian's gradients.
 *
 * The moments are those of gradients.h, but in u for t: since u is the same down a column, they
 * follow from the sums of columns and of rows. Going back to t cancels as |rho| nears 1, so a
 * needle keeps its moments in t, and takes the slower inner loop. */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_MOMENTS_H
#define VARIANTS_SPLAT_COMMON_PATCHES_MOMENTS_H

#include "variants/splat/common/patches/weights.h"

namespace
{

struct alignas(16) axis_moments {
    float u, v, uu, uv, vv;
    float color[GROUP];

    /* The moments with u + shear v in the place of u. */
    __device__ axis_moments sheared(float shear) const
    {
        axis_moments result = *this;
        result.u = fmaf(shear, v, u);
        result.uv = fmaf(shear, vv, uv);
        result.uu = fmaf(shear, uv + result.uv, uu);
        return result;
    }
};

/* From |rho| = 0.998 on. */
__device__ __forceinline__ bool is_needle(float t_by_v)
{
    return fabsf(t_by_v) > 16;
}

/* The shear from the moments that a Gaussian keeps to those in t. */
__device__ __forceinline__ float shear_to_t(float t_by_v)
{
    return is_needle(t_by_v) ? 0 : t_by_v;
}

/* A colour is divided by its first channel, which saves a multiplication at every pair. Where that
 * channel is unfit to divide by, the divisor is 1, and the slower inner loop multiplies. */
__device__ inline float divisor_of(const float *color)
{
    const float least = fmaxf(fmaxf(fabsf(color[1]), fabsf(color[2])) * 0x1p-20F, 0x1p-100F);
    return fabsf(color[0]) >= least && fabsf(color[0]) <= 0x1p100F ? color[0] : 1;
}

/* In shared memory, the second channel's columns change places in pairs. A pixel's first two
 * channels are then loaded into different register banks. */
__device__ __forceinline__ int stored_column(int column, int channel)
{
    return channel == 1 ? column ^ 1 : column;
}

/* Adds to the colour's gradient, and gives each pixel's dot product of colour and gradient.
 * `rows[j]` is the lane's row j of the first channel, and channels lie `pitch` rows apart. On a
 * coarse level one pixel of the gradient is a hundred terms, so a patch is summed apart, which
 * rounds less. */
template <bool Apart>
__device__ __forceinline__ void add_colors(const patch_weights &weights, const float *color,
                                           const kp_pack<float, PATCH> *const *rows, int pitch,
                                           float (*dots)[PATCH], axis_moments *sums)
{
    float apart[GROUP] = {};
    float *totals = Apart ? apart : sums->color;
#pragma unroll
    for (int j = 0; j < PATCH; j++) {
        float grad[GROUP][PATCH];
#pragma unroll
        for (int c = 0; c < GROUP; c++) {
            const auto stored = kp_load<PATCH>(rows[j][pitch * c].at);
#pragma unroll
            for (int i = 0; i < PATCH; i++)
                grad[c][i] = stored.at[stored_column(i, c)];
        }
#pragma unroll
        for (int i = 0; i < PATCH; i++)
#pragma unroll
            for (int c = 0; c < GROUP; c++)
                totals[c] = fmaf(weights.at[j][i], grad[c][i], totals[c]);
#pragma unroll
        for (int i = 0; i < PATCH; i++)
            dots[j][i] =
                fmaf(grad[2][i], color[2], fmaf(grad[1][i], color[1], grad[0][i] * color[0]));
    }
    if (Apart)
#pragma unroll
        for (int c = 0; c < GROUP; c++)
            sums->color[c] += apart[c];
}

/* The second moments are not stepped from one pixel to the others: that would cancel where the
 * gradient lies in the pixels nearest to the centre. */
__device__ __forceinline__ void add_moments_in_u(const patch_weights &weights, float u_by_x,
                                                 const float (*dots)[PATCH], axis_moments *sums)
{
    float columns[PATCH];
    float by_v = 0;
    float by_v_and_column = 0;
#pragma unroll
    for (int j = 0; j < PATCH; j++) {
        const float *w = weights.at[j];
        const float *dot = dots[j];
        const float last = __fmul_rn(w[3], dot[3]);
        columns[3] = j == 0 ? last : columns[3] + last;
#pragma unroll
        for (int i = 0; i < 3; i++)
            columns[i] = j == 0 ? __fmul_rn(w[i], dot[i]) : fmaf(w[i], dot[i], columns[i]);

        const float right = fmaf(w[2], dot[2], last);
        const float row = fmaf(w[0], dot[0], fmaf(w[1], dot[1], right));
        const float about_second = fmaf(-w[0], dot[0], right + last);
        const float v = weights.v[j];
        by_v = j == 0 ? row * v : fmaf(row, v, by_v);
        by_v_and_column = j == 0 ? about_second * v : fmaf(about_second, v, by_v_and_column);
        sums->vv = fmaf(row, v * v, sums->vv);
    }
    sums->v += by_v;
    sums->uv = fmaf(by_v, weights.u[1], fmaf(by_v_and_column, u_by_x, sums->uv));
#pragma unroll
    for (int i = 0; i < PATCH; i++) {
        const float by_u = __fmul_rn(columns[i], weights.u[i]);
        sums->u += by_u;
        sums->uu = fmaf(by_u, weights.u[i], sums->uu);
    }
}

__device__ __forceinline__ void add_moments_in_t(const patch_weights &weights,
                                                 const float (*dots)[PATCH], axis_moments *sums)
{
#pragma unroll
    for (int j = 0; j < PATCH; j++) {
        float row = 0;
        float row_by_t = 0;
#pragma unroll
        for (int i = 0; i < PATCH; i++) {
            const float term = __fmul_rn(weights.at[j][i], dots[j][i]);
            const float by_t = __fmul_rn(term, weights.t[j][i]);
            row = i == 0 ? term : row + term;
            row_by_t = i == 0 ? by_t : row_by_t + by_t;
            sums->uu = fmaf(by_t, weights.t[j][i], sums->uu);
        }
        const float v = weights.v[j];
        sums->u += row_by_t;
        sums->uv = fmaf(row_by_t, v, sums->uv);
        sums->v = fmaf(row, v, sums->v);
        sums->vv = fmaf(row, v * v, sums->vv);
    }
}

} // namespace

#endif
