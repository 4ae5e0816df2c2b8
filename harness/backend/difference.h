/* Where two copies of an output differ most, for the host and for the GPU. The output is cut into
 * segments. Each gets several measures, |a - b| / (epsilon + the greater magnitude), which run from
 * relative to absolute as epsilon rises. */
#ifndef HARNESS_BACKEND_DIFFERENCE_H
#define HARNESS_BACKEND_DIFFERENCE_H

#include "harness/backend/scan.h"

#include <math.h>

enum { KP_MEASURES = 4 };

typedef struct {
    double epsilons[KP_MEASURES];
    /* For each measure: its greatest value above the element's offset; zero if none differs. */
    unsigned long long keys[KP_MEASURES];
} kp_segment;

/* The pointers are the back end's. */
typedef struct kp_difference_search {
    const void *a, *b;
    size_t element_bytes;
    int exponent_bits, mantissa_bits; /* zero: every difference counts alike */
    int64_t count, segment_length, segment_count;
    kp_segment *segments;
} kp_difference_search;

static inline int64_t kp_key_offset(unsigned long long key)
{
    return (uint32_t)key;
}

static inline KP_ANYWHERE double kp_double_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Any floating-point type, by moving its fields to where a double has them. */
static inline KP_ANYWHERE double kp_decode(const kp_difference_search *search, uint64_t bits)
{
    const int width = search->exponent_bits + search->mantissa_bits;
    const uint64_t magnitude = bits & ((UINT64_C(1) << width) - 1);
    const uint64_t top = (UINT64_C(1) << search->exponent_bits) - 1;
    const uint64_t sign = bits >> width << 63;
    const uint64_t fields = magnitude << (52 - search->mantissa_bits);
    if (magnitude >> search->mantissa_bits == top)
        return kp_double_from_bits(sign | fields | UINT64_C(0x7FF) << 52);
    return kp_double_from_bits(sign | fields) * kp_double_from_bits((2046 - top / 2) << 52);
}

/* Raises the segment's keys by one pair of elements, whose bits differ. */
static inline KP_ANYWHERE void kp_rank_difference(const kp_difference_search *search,
                                                  kp_segment *segment, int64_t offset,
                                                  uint64_t a_bits, uint64_t b_bits)
{
    const double a = search->exponent_bits ? kp_decode(search, a_bits) : 0;
    const double b = search->exponent_bits ? kp_decode(search, b_bits) : 1;
    if (isnan(a) && isnan(b))
        return;
    const double greater = fabs(a) > fabs(b) ? fabs(a) : fabs(b);
    for (int m = 0; m < KP_MEASURES; m++) {
        const double measure =
            isfinite(a - b) ? fabs(a - b) / (segment->epsilons[m] + greater) : HUGE_VAL;
        uint64_t bits;
        memcpy(&bits, &measure, sizeof bits);
        const unsigned long long key = (bits >> 32 | 1) << 32 | (uint64_t)offset;
        segment->keys[m] = key > segment->keys[m] ? key : segment->keys[m];
    }
}

#endif
