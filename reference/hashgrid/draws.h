/* Draws from the closed form of a linear congruence: after k steps of s -> M s + c, the state is
 * M^k s + c (1 + M + ... + M^(k-1)). Arithmetic wraps at 2^64. The hash grid's `rng` hash and
 * random_uniform both use it. */
#ifndef REFERENCE_HASHGRID_DRAWS_H
#define REFERENCE_HASHGRID_DRAWS_H

#include <stdint.h>

/* 1 + M + ... + M^(k-1). Pairs of terms make a series in M^2. */
static inline uint64_t kp_true_series(uint64_t m, uint64_t k)
{
    if (k == 0)
        return 0;
    return k % 2 ? 1 + m * kp_true_series(m, k - 1) : (1 + m) * kp_true_series(m * m, k / 2);
}

static inline uint64_t kp_true_state(uint64_t steps, uint64_t state, uint64_t m, uint64_t c)
{
    return state + ((m - 1) * state + c) * kp_true_series(m, steps);
}

/* Seeding takes one step from seed + increment. A draw comes from the state before its own step. */
static inline uint32_t kp_true_pcg32(uint64_t seed, uint64_t draw)
{
    const uint64_t increment = 3;
    const uint64_t state =
        kp_true_state(draw + 1, seed + increment, 6364136223846793005U, increment);
    const uint64_t word = (state ^ state >> 18) >> 27 & UINT32_MAX;
    return (uint32_t)((word << 32 | word) >> (state >> 59));
}

#endif
