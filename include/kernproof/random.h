/* Random draws without state: draw `index` of a seed is the same on any thread, in any order. */
#ifndef KERNPROOF_RANDOM_H
#define KERNPROOF_RANDOM_H

#include <math.h>
#include <stdint.h>

/* 64 random bits (Steele, Lea and Flood's SplitMix64). They also serve as a further seed. */
static inline uint64_t kp_random_bits(uint64_t seed, int64_t index)
{
    uint64_t bits = seed + ((uint64_t)index + 1) * 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
    return bits ^ bits >> 31;
}

/* An integer from 0 to count - 1. */
static inline int64_t kp_random_below(uint64_t seed, int64_t index, int64_t count)
{
    return (int64_t)(kp_random_bits(seed, index) % (uint64_t)count);
}

static inline double kp_uniform(uint64_t seed, int64_t index, double low, double high)
{
    return low + (high - low) * ((double)(int64_t)(kp_random_bits(seed, index) >> 11) * 0x1p-53);
}

static inline double kp_log_uniform(uint64_t seed, int64_t index, double low, double high)
{
    return low * pow(high / low, kp_uniform(seed, index, 0, 1));
}

#endif
