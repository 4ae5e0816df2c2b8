/* The layers of today's models, described so that a kernel of your own needs only a launcher. The
 * contracts are in docs/operations/layers.md. `void` stands for `dtype`, unless another is named.
 */
#ifndef KERNELS_LAYERS_H
#define KERNELS_LAYERS_H

#include "kernproof/types.h"

/* What generated inputs hold. */
typedef enum {
    KP_LAYERS_NORMAL,   /* about normal, of variance 1 */
    KP_LAYERS_POSITIVE, /* uniform in [0, 1] */
    KP_LAYERS_OUTLIERS, /* normal, but one value in 128 is 20 times as large */
    KP_LAYERS_TIES,     /* whole numbers from -3 to 3 */
    KP_LAYERS_ZEROS,
} kp_layers_fill;

/* c = alpha a b + beta c. Where beta is 0, c is not read. */
typedef struct {
    int64_t m, n, k;
    kp_dtype dtype, b_dtype, out_dtype;
    float alpha, beta;
    kp_layers_fill fill;

    const void *a; /* [m, k] */
    const void *b; /* [k, n], in b_dtype */
    void *c;       /* [m, n], in out_dtype */
} kp_matmul_args;

/* layernorm: y = (x - mean) / sqrt(variance + epsilon) * weight + bias, along each row.
 * rmsnorm:   y = x / sqrt(mean of x^2 + epsilon) * weight. */
typedef struct {
    int64_t n, width;
    kp_dtype dtype, weight_dtype;
    float epsilon;
    int32_t biased;
    kp_layers_fill fill;
    float offset;

    const void *x;      /* [n, width] */
    const void *weight; /* [width], in weight_dtype */
    const void *bias;   /* the same: layernorm's, if biased */
    void *y;            /* [n, width] */
} kp_norm_args;

typedef kp_norm_args kp_layernorm_args, kp_rmsnorm_args;

/* The values of `causal`: query i sees every key, or the keys up to i, or those up to
 * i + keys - queries. */
enum { KP_CAUSAL_NONE, KP_CAUSAL_TOP_LEFT, KP_CAUSAL_BOTTOM_RIGHT };

/* out = softmax(scale q k^T) v, for each head. */
typedef struct {
    int64_t heads; /* of all the batch */
    int64_t queries, keys, dim;
    kp_dtype dtype;
    int32_t causal;
    int32_t group; /* query heads that share a head of k and v */
    float scale;   /* a variant never sees 0, which stands for 1 / sqrt(dim) */
    kp_layers_fill fill;

    const void *q;     /* [heads, queries, dim] */
    const void *k, *v; /* [heads / group, keys, dim] */
    void *out;         /* [heads, queries, dim] */
} kp_attention_args;

/* The k greatest values of each row, and where they are. NaN counts as greatest. */
typedef struct {
    int64_t n, width, k;
    kp_dtype dtype;
    int32_t sorted; /* 1: the greatest first; 0: in any order */
    kp_layers_fill fill;

    const void *x;    /* [n, width] */
    void *values;     /* [n, k] */
    int32_t *indices; /* [n, k] */
} kp_topk_args;

/* scale = the row's greatest magnitude over out_dtype's greatest value; values = x / scale. */
typedef struct {
    int64_t n, width;
    kp_dtype dtype, out_dtype;
    kp_layers_fill fill;

    const void *x; /* [n, width] */
    void *values;  /* [n, width], in out_dtype */
    float *scale;  /* [n] */
} kp_quantize_args;

#endif
