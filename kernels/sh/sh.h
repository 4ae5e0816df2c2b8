/* Real spherical harmonics of a direction (x, y, z), which is not normalised. Value l^2 + l + m is
 * a polynomial in z times the real (m >= 0) or imaginary (m < 0) part of (x + iy)^|m|. A `degree`
 * takes the bands l < degree, which makes K = degree^2 values.
 *
 * Tensors marked * have the type `dtype`. The others are float, or double under KP_F64.
 */
#ifndef KERNELS_SH_H
#define KERNELS_SH_H

#include "kernproof/types.h"

#define KP_SH_MAX_DEGREE 8

typedef enum {
    KP_SH_AOS, /* a direction's values lie together: [n, K] and [n, 3, K] */
    KP_SH_SOA, /* a harmonic's values lie together: [K, n] and [3, K, n] */
} kp_sh_layout;

typedef enum {
    KP_SH_CS,   /* with Condon and Shortley's sign, (-1)^m */
    KP_SH_NONE, /* without it: the same as KP_SH_CS at (-x, -y, z) */
} kp_sh_phase;

/* What generated directions are. */
typedef enum {
    KP_SH_UNIT,    /* uniform on the sphere */
    KP_SH_POLES,   /* on the sphere, at and near the poles */
    KP_SH_NODES,   /* on the sphere, near the lines where a harmonic changes sign */
    KP_SH_SCALED,  /* each component of its own magnitude, from 2^-24 to 2^4 */
    KP_SH_SPECIAL, /* every mix of zeros, ones, subnormals, other lengths and NaN */
} kp_sh_fill;

/* What the generated factors of sh_backward_stored are. */
typedef enum {
    KP_SH_TERMS_UNIFORM,    /* in [-1, 1] */
    KP_SH_TERMS_SCALED,     /* of magnitudes from 2^-12 to 2^6 */
    KP_SH_TERMS_CANCELLING, /* products near 1 and -1 in turn */
    KP_SH_TERMS_SPECIAL,    /* uniform, with zeros, subnormals and NaN among them */
} kp_sh_terms;

typedef struct {
    int64_t n;
    int32_t degree;
    kp_sh_layout layout;
    kp_sh_phase phase;
    kp_dtype dtype;
    int32_t with_jacobian; /* the parameter `jacobian` */
    kp_sh_fill fill;
    const void *dirs; /* [n, 3] */
    void *values;     /* * [n, K] or [K, n] */
    void *jacobian;   /* * [n, 3, K] or [3, K, n], if with_jacobian */
} kp_sh_forward_args;

typedef struct {
    int64_t n;
    int32_t degree;
    kp_sh_layout layout;
    kp_sh_phase phase; /* no effect: the Jacobian carries its signs */
    kp_dtype dtype;
    kp_sh_terms terms;
    const void *jacobian;    /* * [n, 3, K] or [3, K, n] */
    const void *grad_values; /* * [n, K] or [K, n] */
    void *grad_dirs;         /* [n, 3] */
} kp_sh_backward_stored_args;

typedef struct {
    int64_t n;
    int32_t degree;
    kp_sh_layout layout;
    kp_sh_phase phase;
    kp_dtype dtype;
    kp_sh_fill fill;
    const void *dirs;        /* [n, 3] */
    const void *grad_values; /* * [n, K] or [K, n] */
    void *grad_dirs;         /* [n, 3] */
} kp_sh_backward_args;

#endif
