/* The tolerance within which one element passes; include/kernproof/truth.h states it. */
#ifndef HARNESS_CHECK_BOUND_H
#define HARNESS_CHECK_BOUND_H

#include "kernproof/storage.h"
#include "kernproof/truth.h"

/* What a variant declares. KP_F32, which is zero, declares nothing. */
typedef struct {
    kp_dtype computes_in, accumulates_in;
} kp_precision;

typedef struct {
    kp_dtype dtype;
    double k;
    bool exact;
    kp_precision precision;
} kp_tolerance;

/* Whether truths are real values: those of floats, and of integers that are rounded. */
static inline bool kp_tolerance_is_real(const kp_tolerance *tolerance)
{
    return kp_dtype_is_float(tolerance->dtype) || !tolerance->exact;
}

/* The spacing of a type at this magnitude. */
double kp_ulp(kp_dtype dtype, double value);

/* How far a real element may lie from the truth. */
double kp_bound(const kp_tolerance *tolerance, const kp_truth *truth);

/* Whether the storage type tells this value from zero, with room to spare. */
bool kp_is_significant(const kp_tolerance *tolerance, double value);

/* Its error over its bound: it passes at 1 or less. Never NaN or negative. */
double kp_excess(const kp_tolerance *tolerance, const kp_truth *truth, double got);

/* The same for element `index` of stored data, which may be integers. */
double kp_stored_excess(const kp_tolerance *tolerance, const kp_truth *truth, const void *data,
                        int64_t index);

#endif
