/* The least time that an operation's work could take on this GPU. */
#ifndef HARNESS_TIMING_ROOFLINE_H
#define HARNESS_TIMING_ROOFLINE_H

#include "harness/support/json.h"
#include "kernproof/operation.h"

/* Adds floor_us, limit, share, gb_s and fits_l2 to a row's "time". */
void kp_add_roofline(cJSON *time, double median_us, const kp_work *work, const cJSON *environment);

#endif
