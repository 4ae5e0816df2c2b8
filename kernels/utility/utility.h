/* tiny-cuda-nn's utility kernels; docs/operations/utilities.md has their contracts. A tensor that
 * the parameters do not call for is absent, and its pointer is not read. */
#ifndef KERNELS_UTILITY_H
#define KERNELS_UTILITY_H

#include "kernproof/types.h"

/* What generated inputs hold: values in [-1, 1], random bits, or the ties of both 16-bit types. */
typedef enum { KP_VALUES_ORDINARY, KP_VALUES_BITS, KP_VALUES_TIES } kp_utility_fill;

/* Bit b of axis a is bit 3 b + a of the code. Higher bits of a coordinate or a code are ignored. */
typedef struct {
    int64_t n;
    int32_t bits;          /* 30 or 63 */
    const int32_t *points; /* [n, 3] */
    uint32_t *codes;       /* [n], under bits=30 */
    uint64_t *codes64;     /* [n], under bits=63 */
} kp_morton_encode_args;

typedef struct {
    int64_t n;
    int32_t bits;
    const uint32_t *codes;
    const uint64_t *codes64;
    int32_t *points;
} kp_morton_decode_args;

typedef enum { KP_GENERATOR_PCG32, KP_GENERATOR_IQRAND } kp_generator;

/* Quilez's generator multiplies its 32-bit state by this before each draw. */
enum { KP_IQRAND_MULTIPLIER = 16807 };

/* values[i] is draw number first + i, from 0: its top 23 bits times 2^-23. */
typedef struct {
    int64_t n;
    kp_generator generator;
    int64_t seed, first;
    float *values; /* [n] */
} kp_random_uniform_args;

/* Row i of y is row ((i + seed) * STEP + OFFSET) mod n of x. STEP is a prime, and n is smaller. */
enum { KP_SHUFFLE_STEP = 1434869437, KP_SHUFFLE_OFFSET = 2097192037 };

typedef struct {
    int64_t n, width;
    kp_dtype dtype;
    int64_t seed;
    const void *x; /* [n, width] */
    void *y;       /* [n, width] */
} kp_shuffle_args;

/* The rows after the first `filled` become repeats of those, under `rescale` times filled / n. */
typedef struct {
    int64_t n, width;
    kp_dtype dtype;
    int32_t rescale;
    kp_utility_fill fill;
    double share;           /* of the rows that a generated `filled` counts */
    const uint32_t *filled; /* [1]: on the device, where an earlier kernel has counted */
    void *rows;             /* [n, width], updated */
} kp_rollover_args;

/* Keeps the first `dims` values of each row. */
typedef struct {
    int64_t n, width, dims;
    kp_dtype dtype;
    int32_t cast;
    const void *x; /* [n, width] */
    void *y;       /* [n, dims], under cast=0 */
    float *y_f32;  /* [n, dims], under cast=1 */
} kp_trim_args;

typedef enum { KP_CAST_NARROW, KP_CAST_WIDEN } kp_cast_direction;

/* x_f32 -> y, rounding to nearest and ties to even, or x -> y_f32. All are [n]. */
typedef struct {
    int64_t n;
    kp_cast_direction direction;
    kp_dtype dtype;
    kp_utility_fill fill;
    const float *x_f32;
    const void *x;
    void *y;
    float *y_f32;
} kp_cast_args;

typedef enum {
    KP_COMBINE_ADD,          /* y = a + b */
    KP_COMBINE_ADD_IN_PLACE, /* y += a */
    KP_COMBINE_MULTIPLY,     /* y = a * b */
    KP_COMBINE_SCALE,        /* y *= factor */
} kp_combine_fn;

/* All tensors are [n]. */
typedef struct {
    int64_t n;
    kp_combine_fn fn;
    kp_dtype dtype;
    float factor;
    kp_utility_fill fill;
    const void *a, *b;
    void *y;
} kp_combine_args;

typedef enum { KP_ENCODED_SOA, KP_ENCODED_AOS } kp_encoded_layout;

/* With v a point's feature `dim`, its row of y is v alone under fan_out=1. Else it is a colour:
 * max(-v, 0), max(v, 0), 0, and then ones. */
typedef struct {
    int64_t n, fan_in, fan_out, dim;
    kp_encoded_layout layout;
    kp_dtype dtype;
    const void *encoded; /* [fan_in, n] or [n, fan_in] */
    float *y;            /* [n, fan_out] */
} kp_extract_dimension_args;

#endif
