#include "harness/support/statistics.h"

#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a;
    const double y = *(const double *)b;
    return (x > y) - (x < y);
}

void kp_sort(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
}

/* How many samples may be dropped from each end: the number under the median is binomial. */
static size_t interval_rank(size_t count)
{
    const double n = (double)count;
    double log_term = -n * M_LN2;
    double tail = exp(log_term);
    size_t rank = 0;
    for (;; rank++) {
        log_term += log((n - (double)rank) / (double)(rank + 1));
        tail += exp(log_term);
        if (tail > 0.025)
            return rank;
    }
}

kp_estimate kp_estimate_median(const double *samples, size_t count)
{
    if (count == 0)
        return (kp_estimate){(double)NAN, (double)NAN, (double)NAN};
    double *sorted = kp_alloc(count, sizeof *sorted);
    memcpy(sorted, samples, count * sizeof *sorted);
    kp_sort(sorted, count);
    const size_t rank = interval_rank(count);
    const kp_estimate estimate = {(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[rank],
                                  sorted[count - 1 - rank]};
    free(sorted);
    return estimate;
}

kp_estimate kp_estimate_time(const double *samples_us, size_t count)
{
    /* A tick and a half, since the median may lie between two. */
    static const double NEAR_US = 1.6;
    const kp_estimate plain = kp_estimate_median(samples_us, count);
    double offsets = 0;
    size_t near = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(samples_us[i] - plain.median) <= NEAR_US) {
            offsets += samples_us[i] - plain.median;
            near++;
        }
    }
    const double us = plain.median + (near ? offsets / (double)near : 0);
    return (kp_estimate){us, fmin(plain.low, us), fmax(plain.high, us)};
}
