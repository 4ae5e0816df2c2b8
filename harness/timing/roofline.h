/* The least time that an operation's work could take on this GPU. */
#ifndef HARNESS_TIMING_ROOFLINE_H
#define HARNESS_TIMING_ROOFLINE_H

#include "harness/support/json.h"
#include "kernproof/operation.h"

/* What a row may give the tensor cores. */
typedef struct {
    kp_dtype dtype; /* the precision that it declares, or else that of its inputs */
    bool declared;
} kp_operands;

/* Adds floor_us, limit, share, compute_us, gb_s and fits_l2 to a row's "time". */
void kp_add_roofline(cJSON *time, double median_us, const kp_work *work, kp_operands operands,
                     const cJSON *environment);

#endif
