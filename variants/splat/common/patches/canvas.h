/* Where the kernels of patches.cu draw. A canvas is divided into regions, and says which of them a
 * Gaussian touches, what its record is, and which layer of pixels a region belongs to. Here it is
 * just the image; pyramid.cu has one with coarser layers too. */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_CANVAS_H
#define VARIANTS_SPLAT_COMMON_PATCHES_CANVAS_H

#include "kernproof/device/approximate.h"
#include "variants/splat/common/patches/layout.h"

namespace
{

/* In pixels, so that the reciprocal is not flushed to zero. */
constexpr float MOST_SIGMA = 0x1p124F;

/* The pixels along one axis that may be within `distance` of a centre. Rounding only adds some. */
__device__ inline int2 pixels_near(image_axis axis, float centre, float distance)
{
    const float middle = fmaf(centre, axis.scale, axis.middle);
    const float half = fmaf(fabsf(middle), 0x1p-21F, distance * axis.scale * (1 + 0x1p-20F));
    return make_int2(max(__float2int_ru(middle - half), 0),
                     min(__float2int_rd(middle + half), axis.size - 1));
}

/* As box_of, in fp32. The window's exact edge is decided in staging.h. */
__device__ inline pixel_box loose_box_of(const splat_scene &scene, const gaussian &g)
{
    constexpr float BEYOND_WINDOWS = 2e30F;
    const int2 columns = pixels_near(scene.x, g.x, fminf(scene.reach * g.sx, scene.dmax));
    const int2 rows = pixels_near(scene.y, g.y, fminf(scene.reach * g.sy, scene.dmax));
    const pixel_box box = {columns.x, rows.x, columns.y, rows.y};
    const bool drawn = g.valid() && fmaxf(fabsf(g.x), fabsf(g.y)) < BEYOND_WINDOWS && !box.empty();
    return drawn ? box : pixel_box{0, 0, -1, -1};
}

/* Whether the window's edge may pass through a patch that the ellipse touches. */
__device__ inline bool window_may_cut(const splat_scene &scene, image_axis axis, float sigma)
{
    return (scene.reach + 0.01F) * sigma + PATCH >= scene.dmax * axis.scale;
}

__device__ inline record_form image_form(const splat_scene &scene, const gaussian &g)
{
    const float sx = fminf(scene.x.sigma_in_pixels(g.sx), MOST_SIGMA);
    const float sy = fminf(scene.y.sigma_in_pixels(g.sy), MOST_SIGMA);
    const float stretch = rsqrtf(fmaf(-g.rho, g.rho, 1));
    const bool cut = window_may_cut(scene, scene.x, sx) || window_may_cut(scene, scene.y, sy);
    return {{g.x, g.y, PER_SIGMA * stretch * kp_fast_reciprocal(sx), -g.rho * stretch},
            PER_SIGMA * kp_fast_reciprocal(sy),
            1,
            cut ? CUT_MARK : PLAIN_MARK};
}

/* Pixels that are stored as an image of their own. */
struct canvas_layer {
    splat_scene scene; /* with this layer's axes, storage type and reach */
    void *image;       /* forward */
    bool accumulate;
    const void *gradient; /* backward */
};

struct region_place {
    const canvas_layer &layer;
    int level;   /* of the layer; the image's is 0 */
    int2 corner; /* within the layer, or past its end if the region is not used */
};

struct image_canvas {
    static constexpr bool LAYERED = false;
    canvas_layer only;

    /* The Gaussians as they were given. */
    __host__ __device__ const splat_scene &scene() const
    {
        return only.scene;
    }
    __device__ pixel_box box_of(const gaussian &g) const
    {
        return loose_box_of(only.scene, g);
    }
    __device__ record_form form_of(const gaussian &g) const
    {
        return image_form(only.scene, g);
    }
    __device__ region_place place_of(int2 corner) const
    {
        return {only, 0, corner};
    }
};

inline canvas_layer image_layer(const kp_splat_args *args)
{
    return {patch_scene(args), args->image, args->accumulate != 0, args->grad_image};
}

} // namespace

#endif
