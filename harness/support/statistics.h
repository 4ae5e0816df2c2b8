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

/* For times in microseconds. Some GPUs' events tick every 1.024 us, and a plain median snaps to a
 * tick. This one is the mean of the samples near it, which the ticks do not bias. */
kp_estimate kp_estimate_time(const double *samples_us, size_t count);

#endif
