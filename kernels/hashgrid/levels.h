/* The `prepare` of the hash grid's operations. */
#ifndef KERNELS_HASHGRID_LEVELS_H
#define KERNELS_HASHGRID_LEVELS_H

#include "kernels/hashgrid/hashgrid.h"

/* Returns null, or why these parameters describe no grid. */
const char *kp_hashgrid_lay_out(kp_hashgrid_args *args);

#endif
