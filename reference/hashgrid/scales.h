/* The scales that `exp2_ulps` allows a level. They are few, so the reference tries each: no
 * derivative could bound a point that changes its cell. */
#ifndef REFERENCE_HASHGRID_SCALES_H
#define REFERENCE_HASHGRID_SCALES_H

#include "kernels/hashgrid/hashgrid.h"
#include "kernproof/truth.h"

typedef struct {
    int count;
    float of[2 * (2 * KP_HASHGRID_MAX_ULPS + 1)]; /* the first is the level's own */
} kp_allowed_scales;

kp_allowed_scales kp_scales_allowed(const kp_hashgrid_args *args, int32_t level);

/* The same value, with a bound that also admits whatever `other` does. */
kp_truth kp_admitting(kp_truth truth, kp_truth other);

#endif
