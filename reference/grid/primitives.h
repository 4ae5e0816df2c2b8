/* A task's primitives and their derivatives at one point, straight from their definition. */
#ifndef REFERENCE_GRID_PRIMITIVES_H
#define REFERENCE_GRID_PRIMITIVES_H

#include "kernproof/truth.h"
#include "reference/grid/point_set.h"

/* The K of collocate and integrate. A term's `scale` counts one rounding for each source of error:
 * the exponent, a coordinate, each degree of the polynomial. A kernel rounds each of those up to
 * five times, and the reference up to three. */
#define KP_GRID_K 8

enum { KP_MAX_ORDER = 2, KP_MAX_FUNCTIONS = 220 /* nc(9) */ };

/* `size` is what `value` would be if nothing cancelled, with each power of r - A taken as one of
 * |r - P| + |P - A|, since kernels may expand about P. */
typedef struct {
    double value, size;
} kp_sized;

/* Side 0 is A, and side 1 is B. */
typedef struct {
    const kp_grid_task *task;
    bool tau;
    kp_sized from[2][3]; /* r - A and r - B */
    /* [side][axis][order of the derivative][power], less the exponential */
    kp_sized factor[2][3][KP_MAX_ORDER + 1][KP_GRID_MAX_MOMENTUM + KP_MAX_ORDER + 1];
    double gaussian;    /* both exponentials */
    double sensitivity; /* a term's scale over its size */
    bool optional;      /* a kernel may leave this point out */
} kp_sample;

/* A further derivative, in r, of one side's primitive. */
typedef struct {
    int side, axis;
} kp_derivative;
#define KP_NO_DERIVATIVE ((kp_derivative){-1, -1})

/* Returns false if q is not in the set. */
bool kp_sample_at(kp_sample *sample, const kp_grid_args *args, const kp_point_set *set,
                  const int64_t q[3]);

/* F_ab over the exponentials, for the pairs at `count` positions of the task's block. */
void kp_sample_pairs(const kp_sample *sample, const int *positions, int count, kp_sized *pairs);

/* The sum over active pairs of D_ab F_ab, over the exponentials. */
kp_sized kp_sample_density(const kp_sample *sample, const double *pab, kp_derivative derivative);

/* One of the above, times the exponentials and an exact weight. */
kp_truth kp_sample_term(const kp_sample *sample, kp_sized polynomial, double weight);

#endif
