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
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Passed by value, so its layout is fixed. */
typedef struct {
    double value;
    double scale;  /* the terms' magnitudes, each widened by its sensitivity to rounding */
    double drift;  /* what a long sum may lose, in units of u */
    double slack;  /* what the contract allows besides; infinite where it leaves the value open */
    uint64_t bits; /* an integer output's value; for a real one, see kp_narrowed */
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

/* The scale and the drift as they count under a variant's declared precision. Its roundings are so
 * coarse that their worst case would admit anything, so in a long sum they add in quadrature. */
typedef struct {
    double scale, drift;
} kp_narrow_error;

/* `bits` keeps them as two floats: the shares of `scale` and `drift` that do not count. */
static inline kp_narrow_error kp_narrowed(kp_truth truth)
{
    float saved[2];
    memcpy(saved, &truth.bits, sizeof saved);
    const kp_narrow_error error = {truth.scale * (1 - (double)saved[0]),
                                   truth.drift * (1 - (double)saved[1])};
    return error;
}

static inline kp_truth kp_with_narrowed(kp_truth truth, double scale, double drift)
{
    const double shares[2] = {1 - scale / truth.scale, 1 - drift / truth.drift};
    const float saved[2] = {isfinite(shares[0]) ? (float)shares[0] : 0,
                            isfinite(shares[1]) ? (float)shares[1] : 0};
    memcpy(&truth.bits, saved, sizeof saved);
    return truth;
}

/* Passes on to `result` what does not count of its operands, which have these weights in it. */
static inline kp_truth kp_inherit_(kp_truth result, kp_truth a, double wa, kp_truth b, double wb)
{
    if (!(a.bits | b.bits))
        return result;
    const kp_narrow_error x = kp_narrowed(a);
    const kp_narrow_error y = kp_narrowed(b);
    return kp_with_narrowed(result,
                            result.scale - wa * (a.scale - x.scale) - wb * (b.scale - y.scale),
                            wa * x.drift + wb * y.drift);
}

/* A rounded f(a, b), given its value and its derivatives in a and in b. */
static inline kp_truth kp_apply2(double value, kp_truth a, double by_a, kp_truth b, double by_b)
{
    const double wa = a.scale + a.drift + a.slack > 0 ? fabs(by_a) : 0;
    const double wb = b.scale + b.drift + b.slack > 0 ? fabs(by_b) : 0;
    const kp_truth truth = {value, fabs(value) + wa * a.scale + wb * b.scale,
                            wa * a.drift + wb * b.drift, wa * a.slack + wb * b.slack, 0};
    return kp_inherit_(truth, a, wa, b, wb);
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
    return kp_inherit_(sum, a, 1, b, 1);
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
    kp_truth rounded = a;
    if (power > 0)
        rounded.scale += fabs(a.value);
    return kp_apply(power, kp_inherit_(rounded, a, 1, kp_exact(0), 0), power);
}

/* Long sums. An fp32 accumulator is a multiple of its own ulp, so the error of adding a term
 * depends only on that term and on the accumulator's binade. A sum keeps the running total of those
 * errors for each binade that it may end in. Their range bounds the bias of any run of terms,
 * forwards or backwards, and of an even share of them. docs/judging.md gives the whole rule. */
enum {
    KP_SUM_SHORT = 32, /* the first terms are allowed their worst case, and cost nothing to add */
    KP_SUM_MARK = 256, /* the least number of terms between two marks */
    KP_SUM_BINADES = 16,
    KP_SUM_PEAK_BINADE = 2, /* which of them holds the largest partial sum so far */
};

/* For each binade, in units of the peak's. Marks are set as the terms grow by a quarter. */
typedef struct {
    float error[KP_SUM_BINADES], low[KP_SUM_BINADES], high[KP_SUM_BINADES];
    float marked[KP_SUM_BINADES]; /* the error at the last mark */
    float uneven[KP_SUM_BINADES]; /* how far it may have been from proportional to the mass */
} kp_sum_errors_;

/* A sum of any length, which a kernel may add in any order. Start from kp_sum_start(), or zeroed.
 * What a short sum uses comes first, to lie in two cache lines. */
typedef struct {
    double value, residue; /* the second is what the first has lost to rounding */
    double scale, drift, slack;
    double terms, peak;
    double mass, largest;    /* the sum and the greatest of the terms' magnitudes */
    kp_narrow_error narrow;  /* the terms' own, added up */
    double squares;          /* of their narrow scales */
    double last[2], repeats; /* the last two terms; how many equalled one, less their opposites */
    double products;         /* terms that look like the product of two 16-bit numbers */
    uint64_t values;         /* a bit for the hash of each term */
    double fineness; /* 1 over the least bit of any term; infinite if one has over 16 bits */
    double binade;   /* the power of two at or under `peak` */
    double next_mark, marked_mass;
    kp_sum_errors_ in;
} kp_sum;

static inline kp_sum kp_sum_start(void)
{
    kp_sum sum;
    memset(&sum, 0, sizeof sum);
    return sum;
}

/* Follows the peak to a higher binade. In one that is new, earlier terms get their worst case. */
static inline void kp_sum_rise_(kp_sum *sum)
{
    const int power = ilogb(sum->peak);
    const int rise = sum->binade > 0 ? power - ilogb(sum->binade) : KP_SUM_BINADES;
    const double binade = ldexp(1, power);
    const float shrink = (float)(sum->binade / binade);
    const double mass = sum->mass / binade;
    kp_sum_errors_ *in = &sum->in;
    for (int b = 0; b < KP_SUM_BINADES; b++) {
        if (b + rise < KP_SUM_BINADES) {
            in->error[b] = shrink * in->error[b + rise];
            in->low[b] = shrink * in->low[b + rise];
            in->high[b] = shrink * in->high[b + rise];
            in->marked[b] = shrink * in->marked[b + rise];
            in->uneven[b] = shrink * in->uneven[b + rise];
        } else {
            const double half_ulps = sum->terms * 0x1p-24 * (1 << b) / (1 << KP_SUM_PEAK_BINADE);
            in->error[b] = in->marked[b] = in->uneven[b] = 0;
            in->high[b] = (float)(mass < half_ulps ? mass : half_ulps);
            in->low[b] = -in->high[b];
        }
    }
    sum->binade = binade;
}

/* The line from the start through a binade's error moves as terms arrive. No earlier point of the
 * line moves by more than the last mark's. */
static inline float kp_sum_uneven_(const kp_sum *sum, int b)
{
    const float share = (float)(sum->marked_mass / sum->mass);
    return sum->in.uneven[b] + fabsf(share * sum->in.error[b] - sum->in.marked[b]);
}

static inline void kp_sum_mark_(kp_sum *sum)
{
    for (int b = 0; b < KP_SUM_BINADES; b++) {
        sum->in.uneven[b] = kp_sum_uneven_(sum, b);
        sum->in.marked[b] = sum->in.error[b];
    }
    sum->marked_mass = sum->mass;
    sum->next_mark = 1.25 * sum->terms + KP_SUM_MARK;
}

static inline double kp_least_bit_(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = bits << 12 ? bits & (bits - 1) : 0;
    double rest;
    memcpy(&rest, &bits, sizeof rest);
    return fabs(value - rest);
}

static inline void kp_sum_follow_(kp_sum *sum, kp_truth term)
{
    /* The middle of each binade. */
    static const float accumulators[KP_SUM_BINADES] = {
        0.375F, 0.75F, 1.5F, 3, 6, 12, 24, 48, 96, 192, 384, 768, 1536, 3072, 6144, 12288};
    if (!isfinite(sum->value) || !isfinite(sum->peak) || !(sum->peak > 0))
        return;
    if (sum->peak >= 2 * sum->binade)
        kp_sum_rise_(sum);
    if (sum->terms >= sum->next_mark)
        kp_sum_mark_(sum);
    const float exact = (float)(term.value / sum->binade);
    kp_sum_errors_ *in = &sum->in;
    for (int b = 0; b < KP_SUM_BINADES; b++) {
        const float error = in->error[b] + (((accumulators[b] + exact) - accumulators[b]) - exact);
        in->error[b] = error;
        in->low[b] = error < in->low[b] ? error : in->low[b];
        in->high[b] = error > in->high[b] ? error : in->high[b];
    }
    uint64_t bits;
    memcpy(&bits, &term.value, sizeof bits);
    sum->values |= (uint64_t)1 << ((bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL >> 58);
    /* Computed, and of 9 to 22 bits. */
    sum->products += bits << 33 == 0 && bits << 19 != 0 && term.scale > 0;
    if (sum->values != UINT64_MAX) {
        const double fineness = bits << 27 ? HUGE_VAL : 1 / kp_least_bit_(term.value);
        sum->fineness = fineness > sum->fineness ? fineness : sum->fineness;
    }
}

static inline void kp_sum_add_narrowed_(kp_sum *sum, kp_truth term)
{
    const double size = fabs(term.value);
    const kp_narrow_error narrow = kp_narrowed(term);
    const double scale = narrow.scale > size ? narrow.scale : size;
    sum->narrow.scale += scale;
    sum->narrow.drift += narrow.drift;
    sum->squares += scale * scale;
    if (size == 0)
        return;
    sum->repeats += (term.value == sum->last[0] || term.value == sum->last[1]) -
                    (term.value == -sum->last[0] || term.value == -sum->last[1]);
    sum->last[1] = sum->last[0];
    sum->last[0] = term.value;
}

static inline void kp_sum_add(kp_sum *sum, kp_truth term)
{
    const double size = fabs(term.value);
    const double value = sum->value + term.value;
    const double taken = value - sum->value;
    sum->residue += (sum->value - (value - taken)) + (term.value - taken);
    sum->value = value;
    sum->scale += term.scale > size ? term.scale : size;
    sum->drift += term.drift;
    sum->slack += term.slack;
    kp_sum_add_narrowed_(sum, term);
    if (term.value == 0)
        return;
    sum->peak = fabs(value) > sum->peak ? fabs(value) : sum->peak;
    if (sum->terms >= KP_SUM_SHORT)
        kp_sum_follow_(sum, term);
    sum->terms += 1;
    sum->mass += size;
    sum->largest = size > sum->largest ? size : sum->largest;
}

/* The error in the peak's binade that no usual order meets. It takes a binade's worth of the mass
 * to get there, and where the terms are alike throughout, their errors are in proportion to their
 * mass. A shuffle may bring large terms early: by four standard deviations here. */
static inline double kp_sum_spared_(const kp_sum *sum)
{
    if (sum->values != UINT64_MAX)
        return 0;
    const double error = fabs((double)sum->in.error[KP_SUM_PEAK_BINADE]);
    const double doubt = fmax((double)kp_sum_uneven_(sum, KP_SUM_PEAK_BINADE),
                              2 * sqrt(sum->squares) / sum->mass * error);
    return fmax(sum->binade / sum->mass * error - doubt, 0);
}

/* Roundings for each term. A repeating pattern's errors may cancel in the whole, but not in each
 * strided accumulator or in the sums of chunks, and ties of short terms may all fall one way. That
 * matters less the more values it has, and not at all if they add exactly. */
static inline double kp_sum_pattern_(const kp_sum *sum)
{
    if (sum->values == UINT64_MAX || sum->mass * sum->fineness <= 0x1p24)
        return 1.0 / 128;
    double unset = 0;
    for (uint64_t rest = ~sum->values; rest; rest &= rest - 1)
        unset += 1;
    const double distinct = -64 * log(unset / 64);
    return fmin(0.5 / sqrt(distinct), isfinite(sum->fineness) ? 1.0 / 4 : 1.0 / 8);
}

static inline double kp_sum_range_(const kp_sum *sum, int b)
{
    return (double)(sum->in.high[b] - sum->in.low[b]);
}

/* In units of u: the bias in the peak's binade, where an error is no greater than what is added
 * there, and that in the binades below. */
static inline double kp_sum_bias_(const kp_sum *sum)
{
    double below = 0;
    for (int b = 0; b < KP_SUM_PEAK_BINADE; b++)
        below = fmax(below, kp_sum_range_(sum, b));
    const double at_peak = kp_sum_range_(sum, KP_SUM_PEAK_BINADE) - kp_sum_spared_(sum);
    /* The mass is under the peak where a reference adds optional terms to the value alone. */
    const double added = fmax(sum->mass / sum->binade - 1, 0);
    return 0x1p24 * sum->binade * (fmin(at_peak, added) + below);
}

/* What fp32 additions may lose, in units of u. */
static inline double kp_sum_drift_(const kp_sum *sum)
{
    const double bias = kp_sum_bias_(sum);
    const double at_random = 4 * sqrt(sum->terms);
    const double strided = sum->terms * kp_sum_pattern_(sum);
    /* Tensor cores truncate as they add, and libraries split a longer sum. */
    const double truncated = sum->products > 0.75 * sum->terms ? fmin(sum->terms, 0x1p15) / 4 : 0;
    /* Partial sums average half the peak, or more where one term makes up much of it. */
    const double head_start = bias > sum->terms / 2 * sum->peak ? sum->largest : 0;
    return fmin(bias + (at_random + strided + truncated) * sum->peak,
                sum->terms / 2 * (sum->peak + head_start));
}

/* The terms' errors: 7 standard deviations of those that are independent, and all of one that they
 * share, as truncated operands do. Equal terms have equal errors, so they get the worst case.
 * A 16-bit accumulator's: the same for N roundings of a typical partial sum, and the bias of terms
 * of one sign; but a sum in f16 that loses an eighth of its terms' magnitudes is wrong. */
static inline kp_truth kp_sum_narrowed_(const kp_sum *sum, kp_truth total)
{
    const double spread = sqrt(sum->squares);
    const double one_sign = sum->mass > 0 ? fabs(total.value) / sum->mass : 0;
    const bool independent = sum->repeats <= sum->terms / 8 && isnormal(sum->squares);
    const double scale = independent ? 1.75 * spread + one_sign * sum->narrow.scale : HUGE_VAL;
    const double typical = spread * sum->mass / sum->narrow.scale;
    const double partial = fmax(sum->peak, 2 * typical);
    const double bias = sum->terms / 2 * (independent ? one_sign * fabs(total.value) : sum->peak);
    const double drift = fmin(2 * sqrt(sum->terms) * partial + bias, 0x1p11 / 8 * sum->mass);
    return kp_with_narrowed(total, fmin(scale, sum->narrow.scale), sum->narrow.drift + drift);
}

/* A short sum is allowed N/2 roundings of its largest partial sum. So is any sum in fp64, where
 * that is still tiny: the slack, which fp32 cannot notice, makes up the difference. */
static inline kp_truth kp_sum_total_(const kp_sum *sum, bool bias_is_known)
{
    const double worst = sum->terms / 2 * sum->peak;
    const bool is_long = sum->terms > 4 * KP_SUM_SHORT && sum->binade > 0 && isfinite(worst);
    const double drift = is_long && bias_is_known ? kp_sum_drift_(sum) : worst;
    const double value = sum->value + (isfinite(sum->residue) ? sum->residue : 0);
    const kp_truth truth = {value, sum->scale, sum->drift + drift,
                            sum->slack + (drift < worst ? 0x1p-53 * (worst - drift) : 0), 0};
    return kp_sum_narrowed_(sum, truth);
}

static inline kp_truth kp_sum_total(const kp_sum *sum)
{
    return kp_sum_total_(sum, true);
}

/* The total where a kernel may first multiply every term by one factor. That changes their bits,
 * and so their bias if they take few values: then the sum is allowed its worst case. */
static inline kp_truth kp_sum_total_rescaled(const kp_sum *sum)
{
    return kp_sum_total_(sum, sum->values == UINT64_MAX);
}

#endif
