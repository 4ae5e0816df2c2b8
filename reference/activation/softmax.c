/* Softmax in double precision. A row that holds NaN or plus infinity, or only minus infinity, is
 * NaN throughout. */
#include "kernels/activation/activation.h"
#include "kernproof/reference.h"
#include "reference/activation/relative.h"

typedef struct {
    double greatest;
    kp_truth total;
} row_sum;

static kp_truth power(const kp_softmax_args *args, int64_t index, double greatest)
{
    return kp_exp_truth(kp_read(args->x, args->dtype, index) - greatest);
}

static row_sum sum_row(const kp_softmax_args *args, int64_t row)
{
    const int64_t first = row * args->width;
    double greatest = -HUGE_VAL;
    for (int64_t i = first; i < first + args->width; i++) {
        const double x = kp_read(args->x, args->dtype, i);
        greatest = x > greatest ? x : greatest;
    }
    kp_sum sum = kp_sum_start();
    for (int64_t i = first; i < first + args->width; i++)
        kp_sum_add(&sum, power(args, i, greatest));
    return (row_sum){greatest, kp_sum_total(&sum)};
}

static bool softmax(const kp_softmax_args *args, int tensor, const int64_t *indices, int64_t count,
                    kp_truth *truths)
{
    (void)tensor;
    /* Whoever gets the first of a row's elements works out all of them. */
#pragma omp parallel for schedule(dynamic, 8) if (count * args->width > 1 << 20)
    for (int64_t first = 0; first < count; first++) {
        const int64_t number = indices[first] / args->width;
        if (first > 0 && indices[first - 1] / args->width == number)
            continue;
        const row_sum row = sum_row(args, number);
        for (int64_t i = first; i < count && indices[i] / args->width == number; i++)
            truths[i] = kp_div(power(args, indices[i], row.greatest), row.total);
    }
    return true;
}

/* Elements that are sampled from a large output seldom share a row. */
static double cost(const kp_softmax_args *args, int tensor)
{
    (void)tensor;
    return args->n * args->width > 1 << 20 ? 200 * (double)args->width : 200;
}

/* The scale counts the numerator, the denominator and the quotient apart, so K has room to spare.
 */
KP_REFERENCE(softmax, .k = KP_RELATIVE_K, .elements = softmax, .cost = cost);
