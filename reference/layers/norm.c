/* layernorm and rmsnorm in double precision. */
#include "reference/layers/rows.h"

static kp_truth mean_of(const kp_sum *sum, int64_t count)
{
    return kp_div(kp_sum_total(sum), kp_exact((double)count));
}

static kp_truth inverse_root(const kp_norm_args *args, const kp_sum *squares)
{
    const kp_truth widened = kp_add(mean_of(squares, args->width), kp_exact((double)args->epsilon));
    const double inverse = 1 / sqrt(widened.value);
    return kp_apply(inverse, widened, inverse / (2 * widened.value));
}

static bool rmsnorm_row(const void *arguments, int tensor, int64_t row, const int64_t *indices,
                        int64_t count, kp_truth *truths)
{
    (void)tensor;
    const kp_norm_args *args = arguments;
    const int64_t first = row * args->width;
    kp_sum squares = kp_sum_start();
    for (int64_t i = first; i < first + args->width; i++)
        kp_sum_add(&squares, kp_rounded(pow(kp_read(args->x, args->dtype, i), 2)));
    const kp_truth factor = inverse_root(args, &squares);
    for (int64_t i = 0; i < count; i++)
        truths[i] = kp_mul(kp_mul(kp_input(args->x, args->dtype, indices[i]), factor),
                           kp_input(args->weight, args->weight_dtype, indices[i] - first));
    return true;
}

/* The variance is least at the true mean, so to first order the mean's error does not move it. The
 * bound admits two passes and Welford's method; the mean of x^2 less the mean's square passes only
 * while the mean is within a few standard deviations of zero. */
static bool layernorm_row(const void *arguments, int tensor, int64_t row, const int64_t *indices,
                          int64_t count, kp_truth *truths)
{
    (void)tensor;
    const kp_norm_args *args = arguments;
    const int64_t first = row * args->width;
    kp_sum sum = kp_sum_start();
    for (int64_t i = first; i < first + args->width; i++)
        kp_sum_add(&sum, kp_input(args->x, args->dtype, i));
    const kp_truth mean = mean_of(&sum, args->width);
    kp_sum squares = kp_sum_start();
    for (int64_t i = first; i < first + args->width; i++) {
        const kp_truth off = kp_sub(kp_input(args->x, args->dtype, i), kp_exact(mean.value));
        kp_sum_add(&squares, kp_mul(off, off));
    }
    const kp_truth factor = inverse_root(args, &squares);
    for (int64_t i = 0; i < count; i++) {
        const int64_t column = indices[i] - first;
        const kp_truth off = kp_sub(kp_input(args->x, args->dtype, indices[i]), mean);
        truths[i] = kp_mul(kp_mul(off, factor), kp_input(args->weight, args->weight_dtype, column));
        if (args->biased)
            truths[i] = kp_add(truths[i], kp_input(args->bias, args->weight_dtype, column));
    }
    return true;
}

static bool rmsnorm(const kp_norm_args *args, int tensor, const int64_t *indices, int64_t count,
                    kp_truth *truths)
{
    return kp_by_rows(rmsnorm_row, args->width, args, tensor, indices, count, truths);
}

static bool layernorm(const kp_norm_args *args, int tensor, const int64_t *indices, int64_t count,
                      kp_truth *truths)
{
    return kp_by_rows(layernorm_row, args->width, args, tensor, indices, count, truths);
}

static double cost(const kp_norm_args *args, int tensor)
{
    (void)tensor;
    return kp_row_cost(args->n, args->width, 80 * (double)args->width, 60);
}

/* The scale counts each step once; rsqrtf may be off by two ulps, which is four roundings. */
KP_REFERENCE(layernorm, .k = 3, .elements = layernorm, .cost = cost);
KP_REFERENCE(rmsnorm, .k = 3, .elements = rmsnorm, .cost = cost);
