/* Generated scenes. */
#ifndef KERNELS_SPLAT_SCENES_H
#define KERNELS_SPLAT_SCENES_H

#include "kernels/splat/splat.h"

/* One element of the sigmas, the coords or the colours; of any other tensor, a value in [-1, 1]. */
double kp_splat_generate(const kp_splat_args *args, int tensor, int64_t index, uint64_t seed);

#endif
