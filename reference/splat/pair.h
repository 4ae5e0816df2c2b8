/* One Gaussian at one pixel: its weight, and how far honest fp32 may be from that. */
#ifndef REFERENCE_SPLAT_PAIR_H
#define REFERENCE_SPLAT_PAIR_H

#include "reference/splat/splat.h"

/* The error that one unit of `scale` allows. */
#define KP_SPLAT_UNIT (KP_SPLAT_K * 0x1p-24)

/* The pixels first to last; none if last < first. */
typedef struct {
    int64_t first, last;
} kp_splat_span;

typedef struct {
    /* Outside these the weight is zero, or too small for fp32 to hold. Empty if it is invalid. */
    kp_splat_span columns, rows;
    double x, y, rho;
    double per_sx, per_sy, per_spread; /* 1 / sx, 1 / sy and 1 / (1 - rho^2) */
    /* The scale of 1 - rho^2, over its value: rho^2 is rounded once, not K times, and cancels. */
    double cancellation;
    int64_t index;
} kp_splat_gaussian;

typedef struct {
    double u, v;             /* the offset, in sigmas */
    double u_error, v_error; /* what rounding may do to them */
    double weight;           /* before the window */
    double weight_error;
    bool inside;   /* the window */
    bool optional; /* a kernel may take it or leave it: it is faint, or on the window's edge */
} kp_splat_pair;

/* What multiplies the weight in one term of an output. */
typedef struct {
    double value;
    double size;  /* the magnitudes of its parts */
    double error; /* what rounding may do to it */
} kp_splat_factor;

kp_splat_gaussian kp_splat_gaussian_at(const kp_splat_args *args, int64_t index);

/* Returns false if the pair adds nothing, however it is rounded. */
bool kp_splat_pair_at(const kp_splat_args *args, const kp_splat_gaussian *gaussian, int64_t row,
                      int64_t column, kp_splat_pair *pair);

static inline void kp_splat_add_term(kp_sum *sum, const kp_splat_pair *pair, kp_splat_factor factor)
{
    const double value = pair->inside ? pair->weight * factor.value : 0;
    const double size = pair->weight * factor.size;
    const double error =
        pair->weight_error * (factor.size + factor.error) + pair->weight * factor.error;
    if (pair->optional) {
        /* It is allowed in full, so it does not count among the terms that make a sum drift. */
        sum->value += value;
        sum->slack += size + error;
    } else {
        kp_sum_add(sum, kp_bounded(value, error / KP_SPLAT_UNIT, 0));
    }
}

/* Pixels inside a Gaussian's spans, on average over some of the scene's: for costs. */
double kp_splat_mean_reach(const kp_splat_args *args);

#endif
