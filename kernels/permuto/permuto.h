/* The permutohedral lattice encoding. At each level a position is lifted onto the plane of zero sum
 * in one more dimension, where it falls in a simplex whose dims + 1 vertices name table entries. */
#ifndef KERNELS_PERMUTO_H
#define KERNELS_PERMUTO_H

#include "kernels/hashgrid/hashgrid.h"

#include <math.h>

enum {
    KP_PERMUTO_MAX_DIMS = 24,
    KP_PERMUTO_MAX_LEVELS = 32,
    KP_PERMUTO_MAX_AXES = 384, /* levels * dims: the arguments must fit in a kernel's parameter */
};

/* Both operations take this, and each uses some of the tensors. `void` stands for `dtype`. */
typedef struct {
    int64_t n;
    int32_t dims, levels, features, log2_size;
    double base_scale, growth;
    int64_t shift_seed;
    kp_encoding_layout layout;
    kp_dtype dtype;
    kp_encoding_points points;

    const float *positions;   /* [n, dims] */
    const void *table;        /* [entries, features] */
    const void *grad_encoded; /* as encoded */
    void *encoded;            /* [levels * features, n], or its transpose */
    void *grad_table;         /* as table */
    float *grad_positions;    /* [n, dims] */

    /* Set by `prepare`. A coordinate becomes (x + shift) * scale. */
    int64_t entries;
    uint32_t factors[KP_PERMUTO_MAX_DIMS]; /* what the hash multiplies each coordinate by */
    float scales[KP_PERMUTO_MAX_AXES];     /* [levels, dims] */
    float shifts[KP_PERMUTO_MAX_AXES];     /* [levels, dims] */
} kp_permuto_args;

typedef kp_permuto_args kp_permuto_forward_args, kp_permuto_backward_args;

/* About how many of a level's vertices lie in the unit cube, made wider by `margin` lattice units.
 */
static inline double kp_permuto_vertices(const kp_permuto_args *args, int32_t level, double margin)
{
    const double side = args->base_scale * pow(args->growth, level) + margin;
    return pow(side, args->dims) / pow(args->dims + 1, args->dims - 0.5);
}

#endif
