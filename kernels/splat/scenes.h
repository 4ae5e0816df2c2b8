/* Generated scenes, and the work that a scene holds. */
#ifndef KERNELS_SPLAT_SCENES_H
#define KERNELS_SPLAT_SCENES_H

#include "kernels/splat/splat.h"

/* One element of the sigmas, the coords or the colours; of any other tensor, a value in [-1, 1]. */
double kp_splat_generate(const kp_splat_args *args, int tensor, int64_t index, uint64_t seed);

/* The (pixel, Gaussian) pairs that no kernel may drop. Past 2^15 Gaussians it is an estimate from
 * evenly spaced ones. It is zero while the tensors are not filled. */
double kp_splat_pairs(const kp_splat_args *args);

#endif
