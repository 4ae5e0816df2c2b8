/* From moments to gradients. With m a pair's weight times the dot product of its colour and the
 * image's gradient, the gradients of a Gaussian's shape and centre are linear in five sums: of m t,
 * m v, m t^2, m t v and m v^2. */
#ifndef VARIANTS_SPLAT_COMMON_GRADIENTS_H
#define VARIANTS_SPLAT_COMMON_GRADIENTS_H

#include "variants/splat/common/gaussian.h"

namespace
{

enum { SUM_T, SUM_V, SUM_TT, SUM_TV, SUM_VV, SUM_COLOR };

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

} // namespace

#endif
