/* attention in double precision. */
#include "reference/layers/rows.h"

#include <stdlib.h>

static int64_t visible_keys(const kp_attention_args *args, int64_t query)
{
    if (args->causal == KP_CAUSAL_NONE)
        return args->keys;
    const int64_t shift = args->causal == KP_CAUSAL_BOTTOM_RIGHT ? args->keys - args->queries : 0;
    return query + shift < args->keys ? query + shift + 1 : args->keys;
}

static kp_truth score(const kp_attention_args *args, int64_t query_row, int64_t key_row)
{
    kp_sum sum = kp_sum_start();
    for (int64_t d = 0; d < args->dim; d++)
        kp_sum_add(&sum, kp_mul(kp_input(args->q, args->dtype, query_row * args->dim + d),
                                kp_input(args->k, args->dtype, key_row * args->dim + d)));
    return kp_mul(kp_sum_total(&sum), kp_exact((double)args->scale));
}

/* An error in the greatest score cancels in the quotient. Subtracting it, and rescaling as it
 * grows, round in fp32 in every kernel, so a declared precision leaves that part as it is. */
static kp_truth weight(kp_truth logit, double greatest)
{
    const double power = exp(logit.value - greatest);
    kp_truth truth = kp_apply(power, logit, power);
    const kp_narrow_error narrow = kp_narrowed(truth);
    if (power > 0)
        truth.scale += 2 * power * (fabs(logit.value) + fabs(greatest));
    return kp_with_narrowed(truth, narrow.scale, narrow.drift);
}

static bool attend_row(const void *arguments, int tensor, int64_t row, const int64_t *indices,
                       int64_t count, kp_truth *truths)
{
    (void)tensor;
    const kp_attention_args *args = arguments;
    const int64_t keys = visible_keys(args, row % args->queries);
    const int64_t first_key = row / args->queries / args->group * args->keys;
    kp_truth *weights = malloc((size_t)keys * sizeof *weights);
    if (!weights)
        return false;
    double greatest = -HUGE_VAL;
    for (int64_t j = 0; j < keys; j++) {
        weights[j] = score(args, row, first_key + j);
        greatest = fmax(greatest, weights[j].value);
    }
    kp_sum all = kp_sum_start();
    for (int64_t j = 0; j < keys; j++) {
        weights[j] = weight(weights[j], greatest);
        kp_sum_add(&all, weights[j]);
    }
    const kp_truth total = kp_sum_total(&all);
    for (int64_t i = 0; i < count; i++) {
        const int64_t column = first_key * args->dim + indices[i] % args->dim;
        kp_sum sum = kp_sum_start();
        for (int64_t j = 0; j < keys; j++)
            kp_sum_add(&sum,
                       kp_mul(weights[j], kp_input(args->v, args->dtype, column + j * args->dim)));
        truths[i] = kp_div(kp_sum_total(&sum), total);
    }
    free(weights);
    return true;
}

static bool attention(const kp_attention_args *args, int tensor, const int64_t *indices,
                      int64_t count, kp_truth *truths)
{
    return kp_by_rows(attend_row, args->dim, args, tensor, indices, count, truths);
}

static double cost(const kp_attention_args *args, int tensor)
{
    (void)tensor;
    const double keys = (double)args->keys;
    return kp_row_cost(args->heads * args->queries, args->dim, 30 * keys * (double)args->dim,
                       60 * keys);
}

/* The scale counts each step once, and the exponential's argument twice. */
KP_REFERENCE(attention, .k = 3, .elements = attention, .cost = cost);
