/* Which grid a Gaussian is drawn on, and as what.
 *
 * Level l has a node at every 2^l pixels. A Gaussian of covariance S is the convolution of two
 * others: a round filter of FILTER_SIGMA nodes, and one of covariance S less the filter's. The sum
 * over nodes equals that integral but for a relative error of 2 exp(-2 pi^2 p) along each axis,
 * where 1 / p is the sum of the two's reciprocal variances. From LEAST_NODES on, that is under
 * 2^-24.
 *
 * Several kernels work these out, and must agree to the bit. So no product here meets a sum but in
 * fmaf: the compiler would be free to fuse the two or not. */
#ifndef VARIANTS_SPLAT_PYRAMID_LEVELS_H
#define VARIANTS_SPLAT_PYRAMID_LEVELS_H

#include "variants/splat/common/patches/canvas.h"

namespace
{

constexpr int LEVELS = 3;
constexpr double FILTER_SIGMA = 1.1;
constexpr double FILTER_PEAK = 0.3989422804014327 / FILTER_SIGMA; /* so that it sums to 1 */
constexpr float LEAST_NODES = 2.1F;                               /* of a sigma, in any direction */

/* Node j lies on pixel (j - APRON) 2^l, and pixel i takes TAPS nodes, from i / 2^l on. */
constexpr int TAPS = 16;
constexpr int APRON = TAPS / 2 - 1;

/* A node's weight on each of the pixels that take it, in their order. */
template <int Level>
struct filter_taps {
    static constexpr int STEP = 1 << Level;
    static constexpr int COUNT = TAPS * STEP;
    float at[COUNT] = {};

    constexpr filter_taps()
    {
        for (int i = 0; i < COUNT; i++) {
            const double sigmas = (i - COUNT / 2.0) / STEP / FILTER_SIGMA;
            double growth = 1; /* exp(sigmas^2 / 2), by its series */
            for (int power = 100; power > 0; power--)
                growth = 1 + growth * (sigmas * sigmas / 2) / power;
            at[i] = static_cast<float>(FILTER_PEAK / growth);
        }
    }
};

/* A pair at FULL_REACH draws on nodes that lie further out. The filter's taps, and this reach in
 * sigmas of what is drawn, each lose under 2^-17 of its weight, which is less than an exponent so
 * large loses to rounding. */
constexpr float COARSE_REACH = 7.25F;

/* Whether the window holds every pixel, along one axis, that a Gaussian's nodes add to. */
__device__ inline bool window_holds(const splat_scene &scene, image_axis axis, float centre,
                                    float sigma)
{
    constexpr float PAST_REACH = (PATCH + TAPS / 2.0F) * (1 << (LEVELS - 1));
    return fmaf(COARSE_REACH, sigma, PAST_REACH) < scene.dmax * axis.scale ||
           (fabsf(centre) + 1) * (1 + 0x1p-20F) < scene.dmax;
}

struct leveled_gaussian {
    int level = 0;
    float per_sx, per_sy;   /* in pixels */
    float x_share, y_share; /* of the variance along each axis, that the filter supplies */

    __device__ leveled_gaussian(const splat_scene &scene, const gaussian &g)
    {
        const float sx = fminf(scene.x.sigma_in_pixels(g.sx), MOST_SIGMA);
        const float sy = fminf(scene.y.sigma_in_pixels(g.sy), MOST_SIGMA);
        per_sx = kp_fast_reciprocal(sx);
        per_sy = kp_fast_reciprocal(sy);
        const float xx = per_sx * per_sx;
        const float yy = per_sy * per_sy;
        const float spread = fmaf(-g.rho, g.rho, 1);
#pragma unroll
        for (int next = 1; next < LEVELS; next++) {
            /* The covariance less this variance is positive definite. */
            const float least = LEAST_NODES * LEAST_NODES * static_cast<float>(1 << 2 * next);
            const float rest = fmaf(-least, yy, 1);
            if (rest > 0 && fmaf(-least, yy, spread) > least * xx * rest)
                level = next;
        }
        if (!g.valid() || !window_holds(scene, scene.x, g.x, sx) ||
            !window_holds(scene, scene.y, g.y, sy))
            level = 0;
        const float filter =
            static_cast<float>(FILTER_SIGMA * FILTER_SIGMA) * static_cast<float>(1 << 2 * level);
        x_share = level > 0 ? __fmul_rn(filter, xx) : 0;
        y_share = level > 0 ? __fmul_rn(filter, yy) : 0;
    }
};

/* What is drawn on the nodes, for a Gaussian of a level above 0. */
struct coarse_gaussian {
    float y_rest;      /* 1 - y_share */
    float y_narrowing; /* the ratio of the two Gaussians' sy */
    float stretch;     /* the root of sx^2 sy^2 over the determinant of what is drawn */
    float t_by_v;
    float gain; /* the filter keeps the integral, so the peak must be higher */

    __device__ coarse_gaussian(const leveled_gaussian &leveled, float rho)
        : y_rest(1 - leveled.y_share), y_narrowing(rsqrtf(y_rest))
    {
        const float lost = fmaf(leveled.x_share, y_rest, leveled.y_share);
        stretch = rsqrtf(fmaf(-rho, rho, 1) - lost);
        t_by_v = -rho * stretch;
        gain = sqrtf(fmaf(lost * stretch, stretch, 1));
    }
};

/* The image, with the coarser levels side by side below it. */
struct pyramid_canvas {
    static constexpr bool LAYERED = true;
    static_assert(LEVELS == 3, "a record's mark has room for two coarse levels");
    splat_scene given;
    canvas_layer layers[LEVELS];
    int2 last_corner; /* of level 2 */
    bool forward;     /* going backward, the gain is left to the last kernel */

    __host__ __device__ const splat_scene &scene() const
    {
        return given;
    }
    __device__ int2 corner_of(int level) const
    {
        return make_int2(level == 2 ? last_corner.x : 0, level > 0 ? last_corner.y : 0);
    }

    __device__ pixel_box box_of(gaussian g) const
    {
        const leveled_gaussian leveled(given, g);
        if (leveled.level > 0) {
            g.sx *= kp_fast_sqrt(1 - leveled.x_share);
            g.sy *= kp_fast_sqrt(1 - leveled.y_share);
        }
        const pixel_box box = loose_box_of(layers[leveled.level].scene, g);
        const int2 corner = corner_of(box.empty() ? 0 : leveled.level);
        return {corner.x + box.left, corner.y + box.top, corner.x + box.right,
                corner.y + box.bottom};
    }

    __device__ record_form form_of(const gaussian &g) const
    {
        const leveled_gaussian leveled(given, g);
        if (leveled.level == 0)
            return image_form(given, g);
        const coarse_gaussian coarse(leveled, g.rho);
        const float unit = PER_SIGMA * static_cast<float>(1 << leveled.level);
        const float u_by_x = unit * leveled.per_sx * coarse.stretch * kp_fast_sqrt(coarse.y_rest);
        return {{g.x, g.y, u_by_x, coarse.t_by_v},
                unit * leveled.per_sy * coarse.y_narrowing,
                forward ? coarse.gain : 1,
                CUT_MARK + leveled.level};
    }

    __device__ region_place place_of(int2 corner) const
    {
        const int level = corner.y < last_corner.y ? 0 : corner.x < last_corner.x ? 1 : 2;
        const int2 origin = corner_of(level);
        return {layers[level], level, make_int2(corner.x - origin.x, corner.y - origin.y)};
    }
};

} // namespace

#endif
