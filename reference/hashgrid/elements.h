/* Finding and reading the elements of an encoding's tensors. Both encodings use it. */
#ifndef REFERENCE_HASHGRID_ELEMENTS_H
#define REFERENCE_HASHGRID_ELEMENTS_H

#include "kernels/hashgrid/encoding.h"
#include "kernproof/storage.h"
#include "kernproof/truth.h"

typedef struct {
    int64_t point;
    int32_t level, feature;
} kp_encoded_place;

static inline kp_encoded_place kp_encoded_place_of(kp_encoding_layout layout, int64_t n,
                                                   int32_t levels, int32_t features, int64_t index)
{
    const int64_t rows = levels * features;
    const int32_t row = (int32_t)(layout == KP_ENCODING_SOA ? index / n : index % rows);
    return (kp_encoded_place){layout == KP_ENCODING_SOA ? index % n : index / rows, row / features,
                              row % features};
}

#define KP_ENCODED_PLACE(args, index) \
    kp_encoded_place_of((args)->layout, (args)->n, (args)->levels, (args)->features, index)

/* Fills `gradient` with one level of one point of grad_encoded. */
#define KP_READ_GRADIENT(args, point, level, gradient) \
    for (int32_t f_ = 0; f_ < (args)->features; f_++)  \
    (gradient)[f_] =                                   \
        kp_read((args)->grad_encoded, (args)->dtype, KP_ENCODED_INDEX(args, point, level, f_))

/* The dot product of a table entry with a gradient. */
static inline kp_truth kp_entry_dot(const void *table, kp_dtype dtype, int32_t features,
                                    int64_t entry, const double *gradient)
{
    kp_sum sum = kp_sum_start();
    for (int32_t f = 0; f < features; f++)
        kp_sum_add(&sum, kp_rounded(kp_read(table, dtype, entry * features + f) * gradient[f]));
    return kp_sum_total(&sum);
}

/* A value that the contract leaves open. */
static inline kp_truth kp_open(void)
{
    return kp_bounded(0, 0, HUGE_VAL);
}

#endif
