/* quantize in double precision. The values are left unrounded: the harness rounds them to their
 * type, so that near a tie either neighbour passes. */
#include "reference/layers/rows.h"

enum { VALUES = 1, SCALE };

static bool quantize_row(const void *arguments, int tensor, int64_t row, const int64_t *indices,
                         int64_t count, kp_truth *truths)
{
    const kp_quantize_args *args = arguments;
    double greatest = 0;
    bool finite = true;
    for (int64_t i = row * args->width; i < (row + 1) * args->width; i++) {
        const double size = fabs(kp_read(args->x, args->dtype, i));
        greatest = size > greatest ? size : greatest;
        finite = finite && isfinite(size);
    }
    const double top = args->out_dtype == KP_I8 ? 127 : args->out_dtype == KP_E4M3 ? 448 : 57344;
    const kp_truth scale = kp_rounded(greatest / top);
    /* Kernels keep a scale from 0 in many ways, and agree on nothing for NaN and infinity. */
    const kp_truth open = kp_bounded(0, 0, HUGE_VAL);
    for (int64_t i = 0; i < count; i++)
        if (!finite)
            truths[i] = open;
        else if (greatest == 0)
            truths[i] = tensor == SCALE ? kp_bounded(0, 0, 1) : kp_exact(0);
        else
            truths[i] =
                tensor == SCALE ? scale : kp_div(kp_input(args->x, args->dtype, indices[i]), scale);
    return true;
}

static int64_t row_length(const kp_quantize_args *args, int tensor)
{
    return tensor == SCALE ? 1 : args->width;
}

static bool quantize(const kp_quantize_args *args, int tensor, const int64_t *indices,
                     int64_t count, kp_truth *truths)
{
    return kp_by_rows(quantize_row, row_length(args, tensor), args, tensor, indices, count, truths);
}

static double cost(const kp_quantize_args *args, int tensor)
{
    return kp_row_cost(args->n, row_length(args, tensor), 4 * (double)args->width, 20);
}

/* Either quotient may be a product with a rounded reciprocal, or an approximate division. */
KP_REFERENCE(quantize, .k = 4, .elements = quantize, .cost = cost);
