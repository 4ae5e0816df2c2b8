/* O'Neill's pcg32 (XSH-RR: 64 bits of state, 32 of output), for C and for device code. */
#ifndef KERNELS_HASHGRID_PCG32_H
#define KERNELS_HASHGRID_PCG32_H

#include <stdint.h>

#ifdef __CUDACC__
#define KP_PCG32_FUNCTION static inline __host__ __device__
#else
#define KP_PCG32_FUNCTION static inline
#endif

#define KP_PCG32_MULTIPLIER UINT64_C(0x5851F42D4C957F2D)
/* The stream that tiny-cuda-nn uses when it is given a seed alone. */
#define KP_PCG32_DEFAULT_STREAM 1

typedef struct {
    uint64_t state, increment;
} kp_pcg32;

/* Any number of steps at once: state becomes factor * state + term. */
typedef struct {
    uint64_t factor, term;
} kp_pcg32_jump;

KP_PCG32_FUNCTION kp_pcg32 kp_pcg32_seeded(uint64_t seed, uint64_t stream)
{
    const uint64_t increment = 2 * stream + 1;
    const kp_pcg32 generator = {KP_PCG32_MULTIPLIER * (increment + seed) + increment, increment};
    return generator;
}

/* The draw that a state yields. */
KP_PCG32_FUNCTION uint32_t kp_pcg32_output(uint64_t state)
{
    const uint32_t word = (uint32_t)((state ^ state >> 18) >> 27);
    const uint32_t turn = (uint32_t)(state >> 59);
    return word >> turn | word << ((32U - turn) & 31U);
}

KP_PCG32_FUNCTION uint32_t kp_pcg32_next(kp_pcg32 *generator)
{
    const uint64_t state = generator->state;
    generator->state = KP_PCG32_MULTIPLIER * state + generator->increment;
    return kp_pcg32_output(state);
}

/* A draw's top 23 bits, as a number in [0, 1). */
KP_PCG32_FUNCTION float kp_pcg32_float(uint32_t draw)
{
    return (float)(draw >> 9) / 8388608.0F;
}

/* By repeated squaring. Steps count modulo 2^64, so a negative number goes back. */
KP_PCG32_FUNCTION kp_pcg32_jump kp_pcg32_jump_of(uint64_t increment, uint64_t steps)
{
    kp_pcg32_jump total = {1, 0};
    kp_pcg32_jump power = {KP_PCG32_MULTIPLIER, increment};
    for (; steps; steps >>= 1) {
        if (steps & 1U) {
            total.factor *= power.factor;
            total.term = total.term * power.factor + power.term;
        }
        power.term *= power.factor + 1;
        power.factor *= power.factor;
    }
    return total;
}

KP_PCG32_FUNCTION void kp_pcg32_advance(kp_pcg32 *generator, uint64_t steps)
{
    const kp_pcg32_jump jump = kp_pcg32_jump_of(generator->increment, steps);
    generator->state = jump.factor * generator->state + jump.term;
}

/* Draw number `index`, from 0, of a seed's default stream. */
KP_PCG32_FUNCTION uint32_t kp_pcg32_draw(uint64_t seed, uint64_t index)
{
    kp_pcg32 generator = kp_pcg32_seeded(seed, KP_PCG32_DEFAULT_STREAM);
    kp_pcg32_advance(&generator, index);
    return kp_pcg32_output(generator.state);
}

#endif
