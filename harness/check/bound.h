/* The rule by which one element passes; include/kernproof/truth.h states it. */
#ifndef HARNESS_CHECK_BOUND_H
#define HARNESS_CHECK_BOUND_H

#include "kernproof/storage.h"
#include "kernproof/truth.h"

typedef struct {
    kp_dtype dtype;
    double k;
    bool exact;
} kp_rule;

/* The spacing of a floating-point type at this magnitude. */
double kp_ulp(kp_dtype dtype, double value);

/* How far a floating-point element may lie from the truth. */
double kp_bound(const kp_rule *rule, const kp_truth *truth);

/* Whether the storage type tells this value from zero, with room to spare. */
bool kp_is_significant(const kp_rule *rule, double value);

/* Its error over its bound: it passes at 1 or less. Never NaN or negative. */
double kp_excess(const kp_rule *rule, const kp_truth *truth, double got);

/* The same for element `index` of stored data, which may be integers. */
double kp_stored_excess(const kp_rule *rule, const kp_truth *truth, const void *data,
                        int64_t index);

#endif
