/* From a Gaussian's moments on a coarse level to its own. Its derivatives in its centre and its
 * covariance are those of what is drawn for it, so the map is linear.
 *
 * The second moments then have the filter's own subtracted from them. That cancels if the image's
 * gradient lies on the row or the column of the centre, as a single pixel may. The moments show
 * when that may be so, and such a Gaussian is summed again, on the pixels. */
#ifndef VARIANTS_SPLAT_PYRAMID_GRADIENTS_H
#define VARIANTS_SPLAT_PYRAMID_GRADIENTS_H

#include "variants/splat/common/patches/finish.h"
#include "variants/splat/pyramid/levels.h"

namespace
{

/* The moments in t of one Gaussian, by the whole warp, over its box. */
__device__ inline axis_moments moments_on_pixels(const canvas_layer &image, int64_t index)
{
    const splat_scene &scene = image.scene;
    const gaussian g(scene, index);
    const pixel_box box = loose_box_of(scene, g);
    const record_form form = image_form(scene, g);
    axis_moments sums = {};
#pragma unroll 1
    for (int group = 0; group < scene.groups; group++) {
        float color[GROUP];
        load_group<GROUP>(scene, scene.colors, index, group, color);
#pragma unroll 1
        for (int row = box.top; row <= box.bottom; row++) {
            const float v = form.v_by_y * scene.y.offset(g.y, row);
#pragma unroll 1
            for (int column = box.left + kp_lane(); column <= box.right; column += 32) {
                float grad[GROUP];
                load_group<GROUP>(scene, image.gradient, int64_t{row} * scene.x.size + column,
                                  group, grad);
                const float t =
                    fmaf(form.shape.t_by_v, v, form.shape.u_by_x * scene.x.offset(g.x, column));
                const float term = kp_exp2(-t * t - v * v) *
                                   (color[0] * grad[0] + color[1] * grad[1] + color[2] * grad[2]);
                sums = {fmaf(term, t, sums.u),      fmaf(term, v, sums.v),
                        fmaf(term, t * t, sums.uu), fmaf(term, t * v, sums.uv),
                        fmaf(term, v * v, sums.vv), {}};
            }
        }
    }
    return {kp_warp_sum(sums.u),  kp_warp_sum(sums.v),  kp_warp_sum(sums.uu),
            kp_warp_sum(sums.uv), kp_warp_sum(sums.vv), {}};
}

struct pyramid_gradient_map : gradient_map {
    /* The error of a second moment, in squared nodes, over that of a pixel's position, which the
     * bound allows in sides of the image. It is twice the most that single pixels have shown. */
    static constexpr float DOUBT = 6;

    const canvas_layer &image;
    int64_t index;
    float shear = shear_to_t(t_by_v);
    float t_by_t = 1, v_by_t = 0, v_by_v = 1;
    float tt_excess = 0, vv_excess = 0; /* t_by_t^2 - 1 and v_by_v^2 - 1, which would cancel */
    float least_u = 0,
          least_v = 0; /* mean distances from the centre's column and row that are safe */

    __device__ pyramid_gradient_map(const canvas_layer &whole, int64_t number)
        : gradient_map(whole, number), image(whole), index(number)
    {
        const splat_scene &scene = image.scene;
        const gaussian g(scene, index);
        const leveled_gaussian leveled(scene, g);
        if (leveled.level == 0)
            return;
        const coarse_gaussian coarse(leveled, g.rho);
        gain = coarse.gain;
        shear = shear_to_t(coarse.t_by_v);
        v_by_v = coarse.y_narrowing;
        v_by_t = coarse.t_by_v * v_by_v * leveled.y_share;
        tt_excess = (leveled.y_share * g.rho * g.rho + leveled.x_share * coarse.y_rest) *
                    coarse.stretch * coarse.stretch;
        vv_excess = leveled.y_share * v_by_v * v_by_v;
        t_by_t = kp_fast_sqrt(1 + tt_excess);

        const float doubt = DOUBT * static_cast<float>(1 << 2 * leveled.level);
        least_u = __fdividef(doubt * leveled.per_sx, static_cast<float>(scene.x.size + 16));
        least_v = __fdividef(doubt * leveled.per_sy, static_cast<float>(scene.y.size + 16));
    }

    __device__ axis_moments refined(const axis_moments &coarse, float zeroth) const
    {
        const float unit = zeroth * (PER_SIGMA * PER_SIGMA);
        const float tt = coarse.uu - unit;
        const float tv = v_by_t * tt + v_by_v * coarse.uv;
        return {gain * t_by_t * coarse.u,
                gain * (v_by_t * coarse.u + v_by_v * coarse.v),
                gain * (coarse.uu + tt_excess * tt),
                gain * t_by_t * tv,
                gain * (coarse.vv + vv_excess * (coarse.vv - unit) +
                        v_by_t * (tv + v_by_v * coarse.uv)),
                {}};
    }

    /* Whether every moment that has u as a factor is small beside the others, or every one that has
     * v. In a tilted Gaussian the bound lets either make up for the other. */
    __device__ bool may_cancel(const axis_moments &sums, float zeroth) const
    {
        const float cosine = kp_fast_reciprocal(fmaxf(stretch, 1));
        const float rho = -t_by_v * cosine;
        const float ut = cosine * sums.uu + rho * sums.uv;
        const float uv = cosine * sums.uv + rho * sums.vv;
        const float by_u = fabsf(cosine * sums.u + rho * sums.v) + fabsf(ut) + fabsf(uv);
        const float by_v = fabsf(sums.v) + fabsf(sums.uv) + fabsf(sums.vv);
        const float most = fmaxf(fmaxf(fabsf(zeroth), fmaxf(fabsf(sums.u), fabsf(sums.v))),
                                 fmaxf(fabsf(sums.uu), fabsf(sums.vv)));
        return by_u + fabsf(rho) * by_v < least_u * most ||
               by_v + fabsf(rho) * by_u < least_v * most;
    }

    __device__ axis_moments in_t(const axis_moments &kept, float zeroth) const
    {
        axis_moments sums = refined(kept.sheared(shear), zeroth);
        for (unsigned owners = __ballot_sync(KP_ALL_LANES, may_cancel(sums, zeroth)); owners;) {
            const int owner = take_top_bit(&owners);
            const axis_moments again =
                moments_on_pixels(image, __shfl_sync(KP_ALL_LANES, index, owner));
            if (kp_lane() == owner)
                sums = again;
        }
        return sums;
    }
};

} // namespace

#endif
