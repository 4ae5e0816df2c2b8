/* The operations that move, cast and combine values. */
#include "kernels/utility/utility.h"
#include "kernproof/reference.h"

static kp_truth shuffle(const kp_shuffle_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const int64_t turned = (index / args->width + args->seed) % args->n;
    const int64_t row = (turned * KP_SHUFFLE_STEP + KP_SHUFFLE_OFFSET) % args->n;
    return kp_exact(kp_read(args->x, args->dtype, row * args->width + index % args->width));
}

static kp_truth rollover(const kp_rollover_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const int64_t period = *args->filled * args->width;
    if (index < period || period == 0)
        return kp_exact(kp_read(args->rows, args->dtype, index));
    const double repeated = kp_read(args->rows, args->dtype, index % period);
    return args->rescale ? kp_rounded(repeated * *args->filled / (double)args->n)
                         : kp_exact(repeated);
}

static kp_truth trim(const kp_trim_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const int64_t row = index / args->dims;
    return kp_exact(kp_read(args->x, args->dtype, row * args->width + index % args->dims));
}

/* To the nearest number of `digits` bits and an exponent within +-`range`, by arithmetic. */
static double rounded(double value, int digits, int range)
{
    if (!isfinite(value))
        return value;
    const int power = fabs(value) < ldexp(1, 1 - range) ? 1 - range : ilogb(value);
    const double spacing = ldexp(1, power + 1 - digits);
    const double nearest = rint(value / spacing) * spacing;
    return fabs(nearest) < ldexp(2, range) ? nearest : value * HUGE_VAL;
}

static kp_truth cast(const kp_cast_args *args, int tensor, int64_t index)
{
    (void)tensor;
    if (args->direction == KP_CAST_WIDEN)
        return kp_exact(kp_read(args->x, args->dtype, index));
    const double x = (double)args->x_f32[index];
    if (args->dtype == KP_F32)
        return kp_exact(x);
    return kp_exact(args->dtype == KP_F16 ? rounded(x, 11, 15) : rounded(x, 8, 127));
}

static kp_truth combine(const kp_combine_args *args, int tensor, int64_t index)
{
    (void)tensor;
    if (args->fn == KP_COMBINE_SCALE)
        return kp_rounded(kp_read(args->y, args->dtype, index) * (double)args->factor);
    const double a = kp_read(args->a, args->dtype, index);
    const double b =
        kp_read(args->fn == KP_COMBINE_ADD_IN_PLACE ? args->y : args->b, args->dtype, index);
    return kp_rounded(args->fn == KP_COMBINE_MULTIPLY ? a * b : a + b);
}

/* A colour shows NaN as black. */
static kp_truth extract(const kp_extract_dimension_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const int64_t point = index / args->fan_out;
    const int64_t channel = index % args->fan_out;
    const double v = kp_read(args->encoded, args->dtype,
                             args->layout == KP_ENCODED_AOS ? point * args->fan_in + args->dim
                                                            : args->dim * args->n + point);
    if (args->fan_out == 1)
        return kp_exact(v);
    const double colour[] = {v < 0 ? -v : 0, v > 0 ? v : 0, 0};
    return kp_exact(channel < 3 ? colour[channel] : 1);
}

/* These are exact, so K plays no part. */
KP_REFERENCE(shuffle, .element = shuffle);
KP_REFERENCE(trim, .element = trim);
KP_REFERENCE(cast, .element = cast);
KP_REFERENCE(extract_dimension, .element = extract);
/* Two counts become floats, then come a product and a quotient. One more covers their products. */
KP_REFERENCE(rollover, .k = 5, .element = rollover);
/* One fp32 operation, before the rounding to storage. */
KP_REFERENCE(combine, .k = 1, .element = combine);
