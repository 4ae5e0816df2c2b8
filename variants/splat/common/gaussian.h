/* A Gaussian as the tuned kernels see it. Its exponent is a sum of two squares, in base 2 and in
 * pixels:
 *
 *     weight = 2^-(t^2 + v^2),    t = t_by_x dx + t_by_y dy,    v = v_by_y dy
 *
 * Unlike the expanded quadratic form this does not cancel as |rho| nears 1, and along a row only t
 * changes. Channels go in groups of G, 3 or 4, and each group is a pass of its own.
 */
#ifndef VARIANTS_SPLAT_COMMON_GAUSSIAN_H
#define VARIANTS_SPLAT_COMMON_GAUSSIAN_H

#include "kernels/splat/splat.h"
#include "kernproof/device.h"

#include <math.h>

namespace
{

/* Sigmas out to which pairs are kept: the weight 2^-23 lies at 5.6467, the rest is for rounding. */
constexpr float FULL_REACH = 5.653F;
/* t and v for one sigma: sqrt(log2(e) / 2). */
constexpr float PER_SIGMA = 0.8493218F;
/* A sigma is raised to this many pixels, so that every product stays finite. No position is known
 * to a thousand times that. */
constexpr float LEAST_SIGMA = 0x1p-40F;

/* A coordinate c lies at pixel c * scale + middle. */
struct image_axis {
    int size;
    float scale, middle;

    /* From a centre to a pixel, in pixels, with one rounding. */
    __device__ float offset(float centre, int pixel) const
    {
        return fmaf(-centre, scale, static_cast<float>(pixel) - middle);
    }
    __device__ float sigma_in_pixels(float sigma) const
    {
        return fmaxf(sigma * scale, LEAST_SIGMA);
    }
};

struct splat_scene {
    const float *sigmas, *coords;
    const void *colors;
    kp_dtype dtype;
    int n, channels;
    int groups;
    image_axis x, y;
    float dmax;
    float reach; /* in sigmas */

    /* Of t^2 + v^2, past which a pair may be dropped. */
    __device__ float limit() const
    {
        return reach * PER_SIGMA * reach * PER_SIGMA;
    }
};

inline int group_width(const kp_splat_args *args)
{
    return kp_ceil_div(args->channels, 3) == kp_ceil_div(args->channels, 4) ? 3 : 4;
}

inline image_axis axis_of(int64_t size)
{
    const float middle = static_cast<float>(size - 1) / 2;
    return {static_cast<int>(size), size > 1 ? middle : 1, middle};
}

inline splat_scene scene_of(const kp_splat_args *args, float reach)
{
    return {args->sigmas,
            args->coords,
            args->colors,
            args->dtype,
            static_cast<int>(args->n),
            args->channels,
            static_cast<int>(kp_ceil_div(args->channels, 4)),
            axis_of(args->width),
            axis_of(args->height),
            args->dmax,
            reach};
}

/* Storage is touched outside the inner loops only, so its type need not be a template argument. */
template <typename Body>
__device__ __forceinline__ void with_storage(kp_dtype dtype, Body body)
{
    if (dtype == KP_F32)
        body(kp_type_tag<float>{});
    else if (dtype == KP_F16)
        body(kp_type_tag<kp_f16>{});
    else
        body(kp_type_tag<kp_bf16>{});
}

/* One group of a colour or of a pixel; zeros past the last channel. */
template <int G>
__device__ __forceinline__ void load_group(const splat_scene &scene, const void *data, int64_t row,
                                           int group, float *values)
{
    with_storage(scene.dtype, [&](auto type) {
        const auto *from =
            static_cast<const typename decltype(type)::type *>(data) + row * scene.channels;
#pragma unroll
        for (int c = 0; c < G; c++)
            values[c] = group * G + c < scene.channels ? kp_widen(from[group * G + c]) : 0;
    });
}

/* Pixels, both ends included. */
struct alignas(16) pixel_box {
    int left, top, right, bottom;

    __device__ bool empty() const
    {
        return right < left || bottom < top;
    }
};

template <int G>
struct alignas(16) splat_record {
    float x, y; /* as given */
    float t_by_x, t_by_y, v_by_y;
    float color[G];
};

/* Moves a struct 16 bytes at a time. */
template <typename T>
__device__ __forceinline__ void copy_wide(T *to, const T *from)
{
    static_assert(alignof(T) == 16);
#pragma unroll
    for (size_t i = 0; i < sizeof(T) / 16; i++)
        kp_store(reinterpret_cast<float *>(to) + 4 * i,
                 kp_load<4>(reinterpret_cast<const float *>(from) + 4 * i));
}

struct gaussian {
    float sx, sy, rho, x, y;

    __device__ gaussian(const splat_scene &scene, int64_t index)
        : sx(scene.sigmas[3 * index]), sy(scene.sigmas[3 * index + 1]),
          rho(scene.sigmas[3 * index + 2]), x(scene.coords[2 * index]),
          y(scene.coords[2 * index + 1])
    {
    }
    __device__ bool valid() const
    {
        return sx > 0 && sx < INFINITY && sy > 0 && sy < INFINITY && fabsf(rho) < 1 &&
               fabsf(x) < INFINITY && fabsf(y) < INFINITY;
    }
    /* 1 / sqrt(1 - rho^2) */
    __device__ float stretch() const
    {
        return 1 / sqrtf(fmaf(-rho, rho, 1));
    }
};

/* In fp64, since the window's edge is decided here. */
__device__ inline int2 pixels_within(image_axis axis, float centre, float distance)
{
    const double middle = static_cast<double>(centre) * axis.scale + axis.middle;
    const double half = static_cast<double>(distance) * axis.scale;
    return make_int2(max(__double2int_ru(middle - half), 0),
                     min(__double2int_rd(middle + half), axis.size - 1));
}

/* The pixels of the image that are inside the window and not too faint along either axis. */
__device__ inline pixel_box box_of(const splat_scene &scene, const gaussian &g)
{
    if (!g.valid())
        return {0, 0, -1, -1};
    const int2 columns = pixels_within(scene.x, g.x, fminf(scene.reach * g.sx, scene.dmax));
    const int2 rows = pixels_within(scene.y, g.y, fminf(scene.reach * g.sy, scene.dmax));
    return {columns.x, rows.x, columns.y, rows.y};
}

/* Without its colour. */
template <int G>
__device__ splat_record<G> record_of(const splat_scene &scene, const gaussian &g)
{
    const float stretch = g.stretch();
    const float v_by_y = PER_SIGMA / scene.y.sigma_in_pixels(g.sy);
    return {
        g.x,    g.y, PER_SIGMA * stretch / scene.x.sigma_in_pixels(g.sx), -g.rho * stretch * v_by_y,
        v_by_y, {}};
}

} // namespace

#endif
