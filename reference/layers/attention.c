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

/* `squares` gets the sum of the squares of its terms. */
static kp_truth score(const kp_attention_args *args, int64_t query_row, int64_t key_row,
                      double *squares)
{
    kp_sum sum = kp_sum_start();
    *squares = 0;
    for (int64_t d = 0; d < args->dim; d++) {
        const kp_truth term = kp_mul(kp_input(args->q, args->dtype, query_row * args->dim + d),
                                     kp_input(args->k, args->dtype, key_row * args->dim + d));
        kp_sum_add(&sum, term);
        *squares += term.value * term.value;
    }
    *squares *= (double)args->scale * (double)args->scale;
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

/* What a key adds to the error under a declared precision. */
typedef struct {
    int64_t row;
    double score, probability;
    double deviation; /* of its probability, from the roundings in its score, in units of u */
} key;

static int by_score(const void *a, const void *b)
{
    const double x = ((const key *)a)->score;
    const double y = ((const key *)b)->score;
    return (x > y) - (x < y);
}

/* A score that is off by a large step moves its probability by more than the first order says: by
 * at most the factor that bf16 gives, where this key rises and the greatest falls. */
static double deviation_of(const key *k, double squares, double greatest)
{
    const double step = sqrt(squares + pow(k->score, 2) + pow(k->score - greatest, 2));
    return k->probability > 0 ? step * fmin(k->probability * exp(6 * 0x1p-8 * step), 1) : 0;
}

/* The narrow scale of an output. Step by step it would charge a score's error to the sum above and
 * the sum below, though it cancels but for the value's distance from the output. As in kp_sum,
 * independent errors add in quadrature; keys of one score share theirs, and all share a gain. */
static double narrow_scale(const kp_attention_args *args, const key *sorted, int64_t count,
                           int64_t column, double output)
{
    double squares = 0;
    double by_gain = 0;
    double by_score_error = 0;
    double by_probability = 0;
    for (const key *k = sorted; k < sorted + count; k++) {
        const double value = kp_read(args->v, args->dtype, k->row * args->dim + column);
        by_gain += k->probability > 0 ? k->probability * (value - output) * k->score : 0;
        by_score_error += k->deviation * (value - output);
        by_probability += k->probability * value;
        squares += pow(k->probability * value, 2);
        if (k + 1 < sorted + count && k[1].score == k->score)
            continue;
        squares += pow(by_score_error, 2) + pow(by_probability, 2);
        by_score_error = by_probability = 0;
    }
    return 1.75 * sqrt(squares) + fabs(by_gain) + 1.5 * fabs(output);
}

static bool attend_row(const void *arguments, int tensor, int64_t row, const int64_t *indices,
                       int64_t count, kp_truth *truths)
{
    (void)tensor;
    const kp_attention_args *args = arguments;
    const int64_t visible = visible_keys(args, row % args->queries);
    const int64_t first_key = row / args->queries / args->group * args->keys;
    kp_truth *weights = calloc((size_t)visible, sizeof *weights);
    key *keys = calloc((size_t)visible, sizeof *keys);
    if (!weights || !keys) {
        free(weights);
        free(keys);
        return false;
    }
    double greatest = -HUGE_VAL;
    for (int64_t j = 0; j < visible; j++) {
        keys[j].row = first_key + j;
        weights[j] = score(args, row, keys[j].row, &keys[j].deviation);
        keys[j].score = weights[j].value;
        greatest = fmax(greatest, weights[j].value);
    }
    kp_sum all = kp_sum_start();
    for (int64_t j = 0; j < visible; j++) {
        weights[j] = weight(weights[j], greatest);
        kp_sum_add(&all, weights[j]);
    }
    const kp_truth total = kp_sum_total(&all);
    for (int64_t j = 0; j < visible; j++) {
        keys[j].probability = weights[j].value / total.value;
        keys[j].deviation = deviation_of(&keys[j], keys[j].deviation, greatest);
    }
    if (!isnan(total.value))
        qsort(keys, (size_t)visible, sizeof *keys, by_score);

    for (int64_t i = 0; i < count; i++) {
        const int64_t column = indices[i] % args->dim;
        kp_sum sum = kp_sum_start();
        for (int64_t j = 0; j < visible; j++)
            kp_sum_add(&sum, kp_mul(weights[j], kp_input(args->v, args->dtype,
                                                         (first_key + j) * args->dim + column)));
        /* A kernel may divide the weights by their total first. */
        const kp_truth output = kp_div(kp_sum_total_rescaled(&sum), total);
        truths[i] =
            kp_with_narrowed(output, narrow_scale(args, keys, visible, column, output.value),
                             kp_narrowed(output).drift);
    }
    free(keys);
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
