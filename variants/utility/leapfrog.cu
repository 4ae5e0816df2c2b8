/* random_uniform/leapfrog: a thread skips ahead once, then draws four values at a time.
 * Idea:     the jumps by each power of two come ready made from the host. After four draws a thread
 *           leaps over the rest of its block's, so that every store is 16 contiguous bytes.
 * Accepts:  any size. A pointer that is not aligned to 16 bytes gets single stores.
 * Rounding: exact.
 * Weakness: none known; write bandwidth is the limit.
 */
#include "kernels/hashgrid/pcg32.h"
#include "kernels/utility/utility.h"
#include "kernproof/device.h"

namespace
{

constexpr int BLOCK = 256;
constexpr int GROUP = 4;
constexpr int ROUNDS = 8;
constexpr int TILE = BLOCK * GROUP * ROUNDS;
constexpr int BLOCK_BITS = 8;
constexpr int GRID_BITS = 31;
static_assert(BLOCK == 1 << BLOCK_BITS);

/* Both generators are linear congruences: pcg32 in 64 bits, and iqrand in 32. */
template <typename State>
struct jump {
    State factor, term;

    __host__ __device__ State operator()(State state) const
    {
        return factor * state + term;
    }

    jump times(uint64_t count) const
    {
        jump total = {1, 0};
        for (jump power = *this; count; count >>= 1, power = power.after(power))
            if (count & 1U)
                total = power.after(total);
        return total;
    }

    jump after(jump earlier) const
    {
        return {factor * earlier.factor, (*this)(earlier.term)};
    }
};

template <typename State>
struct jumps {
    State start;
    jump<State> step, leap;
    jump<State> threads[BLOCK_BITS], blocks[GRID_BITS]; /* by each power of two */
};

__device__ __forceinline__ uint32_t output(uint64_t state)
{
    return kp_pcg32_output(state);
}

__device__ __forceinline__ uint32_t output(uint32_t state)
{
    return state;
}

template <typename State>
__global__ void __launch_bounds__(BLOCK)
    draw(const __grid_constant__ jumps<State> by, float *values, int64_t n)
{
    State state = by.start;
    for (uint32_t bit = 0, rest = blockIdx.x; rest; bit++, rest >>= 1)
        if (rest & 1U)
            state = by.blocks[bit](state);
#pragma unroll
    for (int bit = 0; bit < BLOCK_BITS; bit++)
        if (threadIdx.x >> bit & 1U)
            state = by.threads[bit](state);

    const int64_t first = int64_t{TILE} * blockIdx.x + GROUP * threadIdx.x;
    const auto remaining = static_cast<int>(min(n - first, int64_t{TILE}));
    const int in_groups = kp_is_aligned(values) ? remaining : 0;
    values += first;
#pragma unroll 4
    for (int at = 0; at < TILE; at += GROUP * BLOCK) {
        kp_pack<float, GROUP> pack;
#pragma unroll
        for (int i = 0; i < GROUP; i++) {
            /* The draw's top bits under the exponent of 1. */
            pack.at[i] = __uint_as_float((output(state) >> 9) + 0x3F800000U) - 1;
            state = i + 1 < GROUP ? by.step(state) : by.leap(state);
        }
        if (at + GROUP <= in_groups) {
            kp_store(values + at, pack);
            continue;
        }
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            if (at + i < remaining)
                values[at + i] = pack.at[i];
    }
}

/* `state` is the one that yields draw 0. */
template <typename State>
kp_status launch_from(State state, jump<State> step, const kp_random_uniform_args *args,
                      const kp_context *context)
{
    jumps<State> by = {step.times(static_cast<uint64_t>(args->first))(state),
                       step,
                       step.times(GROUP * BLOCK - (GROUP - 1)),
                       {step.times(GROUP)},
                       {step.times(TILE)}};
    for (int bit = 1; bit < BLOCK_BITS; bit++)
        by.threads[bit] = by.threads[bit - 1].times(2);
    for (int bit = 1; bit < GRID_BITS; bit++)
        by.blocks[bit] = by.blocks[bit - 1].times(2);
    return kp_launch(draw<State>, kp_ceil_div(args->n, TILE), BLOCK, 0, context, by, args->values,
                     args->n);
}

kp_status launch(const kp_random_uniform_args *args, const kp_context *context)
{
    const auto seed = static_cast<uint32_t>(args->seed);
    if (args->generator == KP_GENERATOR_IQRAND)
        return launch_from<uint32_t>(seed * uint32_t{KP_IQRAND_MULTIPLIER},
                                     {KP_IQRAND_MULTIPLIER, 0}, args, context);
    const kp_pcg32 seeded = kp_pcg32_seeded(seed, KP_PCG32_DEFAULT_STREAM);
    return launch_from<uint64_t>(seeded.state, {KP_PCG32_MULTIPLIER, seeded.increment}, args,
                                 context);
}

} // namespace

KP_VARIANT(random_uniform, .name = "leapfrog", .summary = "one jump a thread, then 16-byte stores",
           .improves_on = "naive", .tile = TILE, .deterministic = true, .launch = launch);
