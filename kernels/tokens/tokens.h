/* bf16 byte-pair tokens. A float is rounded to bf16 (ties to even, subnormals kept, every NaN as
 * 0x7FFF) and split in two: byte 0 is the sign over the 7 mantissa bits, byte 1 the exponent. */
#ifndef KERNELS_TOKENS_H
#define KERNELS_TOKENS_H

#include "kernproof/types.h"

/* What generated inputs hold. */
typedef enum {
    KP_TOKENS_ORDINARY, /* finite values of many magnitudes */
    KP_TOKENS_BITS,     /* random bit patterns */
    KP_TOKENS_SPECIAL,  /* ties, zeros, subnormals, the largest values, infinities, NaN */
} kp_tokens_fill;

typedef struct {
    int64_t n;
    kp_tokens_fill fill;
    const float *values; /* [n] */
    uint8_t *tokens;     /* [n, 2] */
} kp_tokens_encode_args;

typedef struct {
    int64_t n;
    kp_tokens_fill fill;
    const uint8_t *tokens; /* [n, 2] */
    float *values;         /* [n] */
} kp_tokens_decode_args;

#endif
