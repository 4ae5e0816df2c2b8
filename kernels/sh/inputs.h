/* The generated inputs of the harmonics operations. */
#ifndef KERNELS_SH_INPUTS_H
#define KERNELS_SH_INPUTS_H

#include "kernels/sh/sh.h"

/* Element `index` of an [n, 3] tensor of directions. */
double kp_sh_generate_direction(kp_sh_fill fill, int64_t index, uint64_t seed);

/* Element `index` of the Jacobian, or else of the gradient that it is multiplied by. */
double kp_sh_generate_factor(const kp_sh_backward_stored_args *args, bool of_jacobian,
                             int64_t index, uint64_t seed);

#endif
