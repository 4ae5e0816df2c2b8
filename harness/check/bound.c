#include "harness/check/bound.h"

#include "harness/support/buffer.h"

#include <float.h>

typedef struct {
    double epsilon;      /* the spacing at 1 */
    double least_normal; /* below it the spacing stays the same */
    double overflow;     /* the least magnitude that rounds to infinity */
} format;

static const format formats[] = {
    [KP_F32] = {0x1p-23, 0x1p-126, 0x1p128 - 0x1p103},
    [KP_F16] = {0x1p-10, 0x1p-14, 65520},
    [KP_BF16] = {0x1p-7, 0x1p-126, 0x1p128 - 0x1p119},
    [KP_F64] = {0x1p-52, DBL_MIN, DBL_MAX},
};

double kp_ulp(kp_dtype dtype, double value)
{
    const format *f = &formats[dtype];
    double power = fmin(fmax(fabs(value), f->least_normal), f->overflow);
    uint64_t bits = 0;
    memcpy(&bits, &power, sizeof bits);
    bits &= 0x7FF0000000000000ULL;
    memcpy(&power, &bits, sizeof bits);
    return power * f->epsilon;
}

/* What the arithmetic may be off by, before the result is stored. */
static double arithmetic_bound(const kp_rule *rule, const kp_truth *truth)
{
    const format *arithmetic = &formats[kp_compute_dtype(rule->dtype)];
    return arithmetic->epsilon / 2 * (rule->k * truth->scale + truth->drift) + truth->slack +
           arithmetic->least_normal;
}

double kp_bound(const kp_rule *rule, const kp_truth *truth)
{
    if (rule->exact)
        return 0;
    const double bound = arithmetic_bound(rule, truth);
    return bound + kp_ulp(rule->dtype, fabs(truth->value) + bound) / 2;
}

bool kp_is_significant(const kp_rule *rule, double value)
{
    const kp_truth zero = kp_exact(0);
    return fabs(value) > 2 * kp_bound(rule, &zero);
}

double kp_excess(const kp_rule *rule, const kp_truth *truth, double got)
{
    if (truth->slack == HUGE_VAL)
        return 0;
    if (isnan(got) || isnan(truth->value))
        return isnan(got) && isnan(truth->value) ? 0 : HUGE_VAL;
    if (rule->exact)
        return got == truth->value && !signbit(got) == !signbit(truth->value) ? 0 : HUGE_VAL;
    if (got == truth->value)
        return 0;
    if (isinf(got)) {
        const double reach =
            (got > 0 ? truth->value : -truth->value) + arithmetic_bound(rule, truth);
        return reach >= formats[rule->dtype].overflow ? 0 : HUGE_VAL;
    }
    /* A reference whose scale is NaN, or negative for want of a fabs, passes nothing. */
    const double bound = kp_bound(rule, truth);
    const double excess = fabs(got - truth->value) / bound;
    return bound > 0 && !isnan(excess) ? excess : HUGE_VAL;
}

double kp_stored_excess(const kp_rule *rule, const kp_truth *truth, const void *data, int64_t index)
{
    if (kp_dtype_is_float(rule->dtype))
        return kp_excess(rule, truth, kp_read(data, rule->dtype, index));
    const size_t size = kp_dtype_size(rule->dtype);
    const bool same = (kp_read_bits(data, size, index) ^ truth->bits) << (64 - 8 * size) == 0;
    return same || truth->slack == HUGE_VAL ? 0 : HUGE_VAL;
}
