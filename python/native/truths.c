/* What traced references take from truth.h itself: the loss of a sum, which depends on its terms
 * one by one, and the form of a kp_truth. All tensors here are row-major, and on the CPU. */
#include "python/native/native.h"

#include "kernproof/truth.h"

typedef struct {
    const kp_dl_tensor *values, *scales;
} factors;

static kp_truth factor(factors all, int64_t index)
{
    const double scale = all.scales ? fabs(((const double *)all.scales->data)[index]) : 0;
    return kp_bounded(((const double *)all.values->data)[index], scale, 0);
}

PyObject *kp_py_sums(PyObject *module, PyObject *arguments)
{
    (void)module;
    factors left = {0};
    factors right = {0};
    const kp_dl_tensor *totals = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&", kp_py_tensor, &left.values, kp_py_tensor,
                          &left.scales, kp_py_tensor, &right.values, kp_py_tensor, &right.scales,
                          kp_py_tensor, &totals))
        return NULL;
    const int64_t rows = totals->shape[1];
    const int64_t columns = totals->shape[2];
    const int64_t sums = totals->shape[0] * rows * columns;
    const int64_t length = left.values->shape[2];
#pragma omp parallel for if (sums * length > 1 << 16)
    for (int64_t i = 0; i < sums; i++) {
        const int64_t row = i / columns;
        const int64_t column = row / rows * columns + i % columns;
        kp_sum sum = kp_sum_start();
        for (int64_t k = 0; k < length; k++) {
            const kp_truth term = factor(left, row * length + k);
            kp_sum_add(&sum,
                       right.values ? kp_mul(term, factor(right, column * length + k)) : term);
        }
        const kp_truth total = kp_sum_total(&sum);
        const kp_narrow_error narrow = kp_narrowed(total);
        const double parts[] = {total.drift, total.slack, narrow.scale, narrow.drift};
        memcpy((char *)totals->data + (size_t)i * sizeof parts, parts, sizeof parts);
    }
    Py_RETURN_NONE;
}

PyObject *kp_py_answer(PyObject *module, PyObject *arguments)
{
    (void)module;
    enum { VALUE, SCALE, DRIFT, SLACK, NARROW_SCALE, NARROW_DRIFT, COLUMNS };
    kp_truth *truths = NULL;
    const kp_dl_tensor *rows = NULL;
    const kp_dl_tensor *integers = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", kp_py_address, &truths, kp_py_tensor, &rows,
                          kp_py_tensor, &integers))
        return NULL;
    for (int64_t i = 0; i < rows->shape[0]; i++) {
        const double *row = (const double *)rows->data + i * COLUMNS;
        const kp_truth truth = {row[VALUE], row[SCALE], row[DRIFT], row[SLACK], 0};
        truths[i] = kp_with_narrowed(truth, row[NARROW_SCALE], row[NARROW_DRIFT]);
        if (integers) {
            truths[i].bits = ((const uint64_t *)integers->data)[i];
            truths[i].slack = row[SLACK] > 0 ? HUGE_VAL : 0; /* it is right, or it is open */
        }
    }
    Py_RETURN_NONE;
}
