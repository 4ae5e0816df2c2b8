/* The multiresolution grid encoding of Mueller et al., with tiny-cuda-nn's table layout. At each
 * level a position falls in a cell, whose corners name table entries, which are interpolated. */
#ifndef KERNELS_HASHGRID_H
#define KERNELS_HASHGRID_H

#include "kernels/hashgrid/encoding.h"

enum { KP_HASHGRID_MAX_DIMS = 4, KP_HASHGRID_MAX_LEVELS = 128, KP_HASHGRID_MAX_ULPS = 4 };

typedef enum { KP_GRID_HASH, KP_GRID_DENSE, KP_GRID_TILED } kp_hashgrid_grid;

typedef enum {
    KP_HASH_COHERENT_PRIME,
    KP_HASH_PRIME,
    KP_HASH_REVERSED_PRIME,
    KP_HASH_BASE_CONVERT,
    KP_HASH_RNG,
} kp_hashgrid_hash;

/* The constants that fix which entry a vertex has. */
#define KP_HASH_PRIMES \
    1958374283U, 2654435761U, 805459861U, 3674653429U, 2097192037U, 1434869437U, 2165219737U
#define KP_HASH_BASE 2531011U
#define KP_HASH_SEED 1337U

typedef enum {
    KP_INTERPOLATE_LINEAR,
    KP_INTERPOLATE_SMOOTHSTEP,
    KP_INTERPOLATE_NEAREST,
} kp_hashgrid_interpolation;

typedef struct {
    float scale;
    uint32_t resolution; /* vertices along an axis */
    uint32_t size;       /* entries */
    uint32_t offset;     /* of its first entry */
    uint32_t reciprocal; /* (2^32 - 1) / size */
    int32_t axes;        /* how many axes a vertex's entry is counted along; 0 if it is hashed */
} kp_hashgrid_level;

/* All four operations take this, and each uses some of the tensors. It is small enough to be a
 * kernel's parameter. `void` stands for `dtype`. */
typedef struct {
    int64_t n;
    int32_t dims, levels, features, log2_size, base_resolution;
    double growth;
    kp_hashgrid_grid grid;
    kp_hashgrid_hash hash;
    kp_hashgrid_interpolation interpolation;
    kp_encoding_layout layout;
    kp_dtype dtype;
    kp_encoding_points points;

    const float *positions;           /* [n, dims] */
    const void *table;                /* [entries, features] */
    const void *grad_encoded;         /* as encoded */
    const float *grad_grad_positions; /* [n, dims]: what arrives at the gradient to positions */
    void *encoded;                    /* [levels * features, n], or its transpose */
    void *grad_table;                 /* as table */
    float *grad_positions;            /* [n, dims] */
    void *grad_grad_encoded;          /* as encoded */

    /* Set by `prepare`. */
    int64_t entries;
    uint32_t factors[KP_HASHGRID_MAX_DIMS]; /* what the hash multiplies each coordinate by */
    kp_hashgrid_level level[KP_HASHGRID_MAX_LEVELS];

    /* How far a kernel's own exp2 may be from the host's, where it computes each level's scale.
     * Only the reference reads it. */
    int32_t exp2_ulps;
} kp_hashgrid_args;

typedef kp_hashgrid_args kp_hashgrid_forward_args, kp_hashgrid_backward_args,
    kp_hashgrid_backward_input_args, kp_hashgrid_double_backward_args;

#endif
