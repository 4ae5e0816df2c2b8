/* What a scan computes for one element, for the host and for the GPU. */
#ifndef HARNESS_BACKEND_SCAN_H
#define HARNESS_BACKEND_SCAN_H

#include "kernproof/storage.h"

#ifdef __CUDACC__
#define KP_ANYWHERE __host__ __device__
#else
#define KP_ANYWHERE
#endif

/* The digest is the sum of these, so the order of the additions does not matter. */
static inline KP_ANYWHERE uint64_t kp_scan_term(uint64_t bits, int64_t index)
{
    uint64_t term = (bits + 0x9E3779B97F4A7C15ULL * (uint64_t)index) * 0xBF58476D1CE4E5B9ULL;
    term = (term ^ term >> 32) * 0x94D049BB133111EBULL;
    return term ^ term >> 29;
}

/* The bits that are all set in a NaN or an infinity; none for an integer. */
static inline uint64_t kp_exponent_mask(kp_dtype dtype)
{
    const kp_dtype_traits *traits = kp_traits(dtype);
    const uint64_t magnitude = (UINT64_C(1) << (traits->exponent_bits + traits->mantissa_bits)) - 1;
    const int free_bits = traits->specials == KP_NAN_ONLY ? 0 : traits->mantissa_bits;
    return magnitude >> free_bits << free_bits;
}

static inline uint64_t kp_poison_bits(kp_dtype dtype, uint8_t poison)
{
    return 0x0101010101010101ULL * poison >> (64 - 8 * kp_dtype_size(dtype));
}

#endif
