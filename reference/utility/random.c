/* Draws from the closed form of a linear congruence: after k steps of s -> M s + c, the state is
 * M^k s + c (1 + M + ... + M^(k-1)). Arithmetic wraps at 2^64. */
#include "kernels/utility/utility.h"
#include "kernproof/reference.h"

/* 1 + M + ... + M^(k-1). Pairs of terms make a series in M^2. */
static uint64_t series(uint64_t m, uint64_t k)
{
    if (k == 0)
        return 0;
    return k % 2 ? 1 + m * series(m, k - 1) : (1 + m) * series(m * m, k / 2);
}

static uint64_t state_after(uint64_t steps, uint64_t state, uint64_t m, uint64_t c)
{
    return state + ((m - 1) * state + c) * series(m, steps);
}

/* Seeding takes one step from seed + increment. A draw comes from the state before its own step. */
static uint32_t pcg32(uint64_t seed, uint64_t draw)
{
    const uint64_t increment = 3;
    const uint64_t state = state_after(draw + 1, seed + increment, 6364136223846793005U, increment);
    const uint64_t word = (state ^ state >> 18) >> 27 & UINT32_MAX;
    return (uint32_t)((word << 32 | word) >> (state >> 59));
}

static uint32_t iqrand(uint64_t seed, uint64_t draw)
{
    return (uint32_t)state_after(draw + 1, seed, KP_IQRAND_MULTIPLIER, 0);
}

static kp_truth uniform(const kp_random_uniform_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const uint32_t bits = (args->generator == KP_GENERATOR_PCG32 ? pcg32 : iqrand)(
        (uint64_t)args->seed, (uint64_t)(args->first + index));
    return kp_exact(ldexp(bits >> 9, -23));
}

KP_REFERENCE(random_uniform, .element = uniform);
