/* Order statistics of samples. */
#ifndef HARNESS_SUPPORT_STATISTICS_H
#define HARNESS_SUPPORT_STATISTICS_H

#include <stddef.h>

typedef struct {
    double median;
    /* The median's 95% interval, which assumes no distribution. Under 6 samples it is their range.
     */
    double low, high;
} kp_estimate;

/* In place, the least first. */
void kp_sort(double *values, size_t count);

/* All NaN for no samples. */
kp_estimate kp_estimate_median(const double *samples, size_t count);

#endif
