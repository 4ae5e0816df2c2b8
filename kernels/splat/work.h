/* The work that a scene holds. */
#ifndef KERNELS_SPLAT_WORK_H
#define KERNELS_SPLAT_WORK_H

#include "kernels/splat/splat.h"

/* The (pixel, Gaussian) pairs that no kernel may drop. Past 2^15 Gaussians it is an estimate from
 * evenly spaced ones. It is zero while the tensors are not filled. */
double kp_splat_pairs(const kp_splat_args *args);

/* The weights that a kernel must work out: those pairs, but with each broad Gaussian on the
 * coarsest grid from which a filter restores it. */
double kp_splat_samples(const kp_splat_args *args);

#endif
