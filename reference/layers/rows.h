/* What the layers' references share: sums of products, and work that a row's elements have in
 * common.
 */
#ifndef REFERENCE_LAYERS_ROWS_H
#define REFERENCE_LAYERS_ROWS_H

#include "kernels/layers/layers.h"
#include "kernproof/reference.h"

/* Gives the truths of `count` elements of one row, which `indices` number within the whole output.
 * Returns false if memory is short. */
typedef bool (*kp_row_reference)(const void *args, int tensor, int64_t row, const int64_t *indices,
                                 int64_t count, kp_truth *truths);

/* A reference's `elements`, for an output whose rows have `width` elements. */
static inline bool kp_by_rows(kp_row_reference reference, int64_t width, const void *args,
                              int tensor, const int64_t *indices, int64_t count, kp_truth *truths)
{
    bool ok = true;
#pragma omp parallel for schedule(dynamic, 16) reduction(&& : ok) if (count > 256)
    for (int64_t first = 0; first < count; first++) {
        const int64_t row = indices[first] / width;
        if (first > 0 && indices[first - 1] >= row * width)
            continue;
        int64_t end = first + 1;
        while (end < count && indices[end] < (row + 1) * width)
            end++;
        ok = reference(args, tensor, row, indices + first, end - first, truths + first) && ok;
    }
    return ok;
}

/* Nanoseconds for an element, given those for what its row shares. Elements that are sampled from a
 * large output seldom share a row. */
static inline double kp_row_cost(int64_t rows, int64_t width, double shared, double own)
{
    return own + ((double)rows * (double)width > 0x1p20 ? shared : shared / (double)width);
}

static inline kp_truth kp_input(const void *data, kp_dtype dtype, int64_t index)
{
    return kp_exact(kp_read(data, dtype, index));
}

#endif
