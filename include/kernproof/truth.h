/* A true value with the error that honest arithmetic may leave on it, and helpers that carry that
 * error through a formula. An output element passes when
 *
 *     |got - value| <= u * (K * scale + drift) + slack + half an ulp of the storage type
 *
 * where u is 2^-24, or 2^-53 for an f64 output. The harness adds the least normal number of that
 * arithmetic to `slack`, for one underflow.
 */
#ifndef KERNPROOF_TRUTH_H
#define KERNPROOF_TRUTH_H

#include <math.h>
#include <stdint.h>

/* Passed by value, so its layout is fixed. */
typedef struct {
    double value;
    double scale;  /* the terms' magnitudes, each widened by its sensitivity to rounding */
    double drift;  /* what a long sum may lose, in units of u */
    double slack;  /* what the contract allows besides; infinite where it leaves the value open */
    uint64_t bits; /* an integer output's value */
} kp_truth;

static inline kp_truth kp_bounded(double value, double scale, double slack)
{
    const kp_truth truth = {value, scale, 0, slack, 0};
    return truth;
}

/* An input, or any other number that carries no error. */
static inline kp_truth kp_exact(double value)
{
    return kp_bounded(value, 0, 0);
}

/* A number that is rounded once, such as a constant. */
static inline kp_truth kp_rounded(double value)
{
    return kp_bounded(value, fabs(value), 0);
}

/* An integer output. Cast a negative value: only the output's own bytes are compared. */
static inline kp_truth kp_integer(uint64_t bits)
{
    const kp_truth truth = {0, 0, 0, 0, bits};
    return truth;
}

/* A rounded f(a, b), given its value and its derivatives in a and in b. */
static inline kp_truth kp_apply2(double value, kp_truth a, double by_a, kp_truth b, double by_b)
{
    const double wa = a.scale + a.drift + a.slack > 0 ? fabs(by_a) : 0;
    const double wb = b.scale + b.drift + b.slack > 0 ? fabs(by_b) : 0;
    const kp_truth truth = {value, fabs(value) + wa * a.scale + wb * b.scale,
                            wa * a.drift + wb * b.drift, wa * a.slack + wb * b.slack, 0};
    return truth;
}

/* A rounded f(a), given its value and its derivative. */
static inline kp_truth kp_apply(double value, kp_truth a, double by_a)
{
    return kp_apply2(value, a, by_a, kp_exact(0), 0);
}

/* The scale takes both magnitudes, so that a kernel may group a longer sum in another way. */
static inline kp_truth kp_add(kp_truth a, kp_truth b)
{
    kp_truth sum = kp_apply2(a.value + b.value, a, 1, b, 1);
    sum.scale = a.scale + b.scale + fabs(a.value) + fabs(b.value);
    return sum;
}

static inline kp_truth kp_sub(kp_truth a, kp_truth b)
{
    b.value = -b.value;
    return kp_add(a, b);
}

static inline kp_truth kp_mul(kp_truth a, kp_truth b)
{
    return kp_apply2(a.value * b.value, a, b.value, b, a.value);
}

static inline kp_truth kp_div(kp_truth a, kp_truth b)
{
    const double quotient = a.value / b.value;
    return kp_apply2(quotient, a, 1 / b.value, b, quotient / b.value);
}

/* At zero the slope is infinite, but the error is still only the root of the argument's. */
static inline kp_truth kp_sqrt(kp_truth a)
{
    const double root = sqrt(a.value);
    return kp_apply(root, a, 0.5 / fmax(root, sqrt(0x1p-55 * a.scale + 0x1p-1022)));
}

/* The argument counts as rounded once more, as it is on its way to a base-2 exponential. */
static inline kp_truth kp_exp(kp_truth a)
{
    const double power = exp(a.value);
    if (power > 0)
        a.scale += fabs(a.value);
    return kp_apply(power, a, power);
}

/* A sum of any length, which a kernel may add in any order. Start from kp_sum_start(). */
typedef struct {
    long double value;
    double scale, drift, slack;
    double terms, peak;
} kp_sum;

static inline kp_sum kp_sum_start(void)
{
    const kp_sum sum = {0, 0, 0, 0, 0, 0};
    return sum;
}

static inline void kp_sum_add(kp_sum *sum, kp_truth term)
{
    sum->value += (long double)term.value;
    sum->scale += term.scale > fabs(term.value) ? term.scale : fabs(term.value);
    sum->drift += term.drift;
    sum->slack += term.slack;
    if (term.value != 0)
        sum->terms += 1;
    if (fabs((double)sum->value) > sum->peak)
        sum->peak = fabs((double)sum->value);
}

/* A serial sum of N terms of one sign drifts faster than sqrt(N) roundings would: it is allowed
 * N/2 roundings of its largest partial sum. */
static inline kp_truth kp_sum_total(const kp_sum *sum)
{
    const kp_truth truth = {(double)sum->value, sum->scale, sum->drift + sum->terms / 2 * sum->peak,
                            sum->slack, 0};
    return truth;
}

#endif
