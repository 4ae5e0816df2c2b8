/* The true harmonics and their derivatives, each with the error that honest arithmetic may leave.
 */
#ifndef REFERENCE_SH_HARMONICS_H
#define REFERENCE_SH_HARMONICS_H

#include "kernels/sh/sh.h"
#include "kernproof/truth.h"

/* The K of the bound, where the scale is the sum of the magnitudes of a polynomial's monomials. A
 * monomial of degree 7 passes through at most 6 products, 3 additions and 3 constants that are each
 * rounded and applied. A recurrence or a product of factors, taken in magnitudes, expands to the
 * same sum, and rounds about twice a degree. */
#define KP_SH_K 16

/* The first three are derivatives. */
typedef enum { KP_SH_BY_X, KP_SH_BY_Y, KP_SH_BY_Z, KP_SH_VALUE } kp_sh_part;

/* A direction, with what all its harmonics share. */
typedef struct {
    long double powers[3][KP_SH_MAX_DEGREE];
    double slack[KP_SH_MAX_DEGREE]; /* by the polynomial's degree */
    kp_sh_phase phase;
} kp_sh_point;

/* `dtype` decides where the kernel's arithmetic underflows and overflows. */
void kp_sh_locate(kp_sh_point *point, const double direction[3], kp_sh_phase phase, kp_dtype dtype);

/* The harmonic of band l and order m (|m| <= l < KP_SH_MAX_DEGREE), or a derivative of it. */
kp_truth kp_sh_harmonic(const kp_sh_point *point, int l, int m, kp_sh_part part);

/* The derivative of the sum of degree^2 harmonics, each times its weight. A harmonic that does not
 * depend on that axis plays no part, whatever its weight. */
kp_truth kp_sh_gradient(const kp_sh_point *point, int degree, const double *weights,
                        kp_sh_part axis);

/* The sum of `count` products. */
kp_truth kp_sh_dot(const double *a, const double *b, int count);

#endif
