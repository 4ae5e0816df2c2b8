/* A draw's top 23 bits, as a fraction. */
#include "kernels/utility/utility.h"
#include "kernproof/reference.h"
#include "reference/hashgrid/draws.h"

static uint32_t iqrand(uint64_t seed, uint64_t draw)
{
    return (uint32_t)kp_true_state(draw + 1, seed, KP_IQRAND_MULTIPLIER, 0);
}

static kp_truth uniform(const kp_random_uniform_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const uint32_t bits = (args->generator == KP_GENERATOR_PCG32 ? kp_true_pcg32 : iqrand)(
        (uint64_t)args->seed, (uint64_t)(args->first + index));
    return kp_exact(ldexp(bits >> 9, -23));
}

KP_REFERENCE(random_uniform, .element = uniform);
