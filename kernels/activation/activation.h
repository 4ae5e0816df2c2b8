/* tiny-cuda-nn's activations, softmax and curves. Each is the mathematical function, to a relative
 * error; docs/operations/activations.md lists them. */
#ifndef KERNELS_ACTIVATION_H
#define KERNELS_ACTIVATION_H

#include "kernproof/types.h"

/* Softplus and squareplus are f(10 x) / 10. */
enum { KP_ACTIVATION_SHARPNESS = 10 };
#define KP_LEAKY_SLOPE 0.01
/* `logit` keeps its argument this far from 0 and from 1. */
#define KP_LOGIT_MARGIN 1e-9
/* `gaussian_cdf_approx` is the logistic function of this multiple of its argument. */
#define KP_CDF_APPROX_RATE (1.12 / 1.4142135623730951)

typedef enum {
    KP_ACTIVATION_RELU,
    KP_ACTIVATION_NONE,
    KP_ACTIVATION_LEAKY_RELU,
    KP_ACTIVATION_EXP,
    KP_ACTIVATION_SIGMOID,
    KP_ACTIVATION_SQUAREPLUS,
    KP_ACTIVATION_SOFTPLUS,
    KP_ACTIVATION_TANH,
    KP_ACTIVATION_SINE, /* its output does not tell its slope */
} kp_activation_fn;

typedef enum {
    KP_CURVE_LOGISTIC,
    KP_CURVE_LOGIT,
    KP_CURVE_SMOOTHSTEP,
    KP_CURVE_SMOOTHSTEP_DERIVATIVE,
    KP_CURVE_SMOOTHSTEP_2ND_DERIVATIVE,
    KP_CURVE_GAUSSIAN_CDF,
    KP_CURVE_GAUSSIAN_CDF_APPROX,
    KP_CURVE_GAUSSIAN_CDF_APPROX_DERIVATIVE, /* x is the approximate CDF's result */
    KP_CURVE_GAUSSIAN_PDF,
    KP_CURVE_GAUSSIAN_PDF_MAX_1,
    KP_CURVE_TENT,
    KP_CURVE_TENT_CDF,
    KP_CURVE_QUARTIC,
    KP_CURVE_QUARTIC_CDF,
    KP_CURVE_QUARTIC_CDF_DERIV,
    KP_CURVE_WEIGHT_DECAY,
} kp_curve_fn;

/* What generated inputs hold. */
typedef enum {
    KP_FILL_ORDINARY, /* uniform in [-4, 4] */
    KP_FILL_SMALL,    /* either sign, from 1e-12 to 0.05 */
    KP_FILL_NEGATIVE, /* from -1 to -1000 */
    KP_FILL_POSITIVE, /* from 1 to 1000 */
    KP_FILL_HUGE,     /* either sign, from 1000 to the largest float */
    KP_FILL_BITS,     /* random bit patterns */
    KP_FILL_SPECIAL,  /* zeros, subnormals, thresholds, multiples of pi, infinities, NaN */
} kp_activation_fill;

/* The three passes share one struct, and each uses the tensors that it names. All are [n]. */
typedef struct {
    int64_t n;
    kp_activation_fn fn;
    kp_dtype dtype;
    kp_activation_fill fill;
    const void *x;
    void *y;
    const void *grad_y;
    void *grad_x;
} kp_activation_args;

typedef kp_activation_args kp_activation_forward_args;         /* x -> y */
typedef kp_activation_args kp_activation_backward_args;        /* x, grad_y -> grad_x */
typedef kp_activation_args kp_activation_backward_output_args; /* y, grad_y -> grad_x */

typedef struct {
    int64_t n, width;
    kp_dtype dtype;
    kp_activation_fill fill;
    float masked;  /* the share of generated inputs that are minus infinity */
    const void *x; /* [n, width] */
    void *y;       /* [n, width] */
} kp_softmax_args;

typedef struct {
    int64_t n;
    kp_curve_fn fn;
    float inv_radius;         /* of the filters */
    float relative, absolute; /* of the weight decay */
    kp_activation_fill fill;
    const float *x; /* [n] */
    float *y;       /* [n] */
} kp_curve_args;

#endif
