/* The values that the utility kernels are tried on. */
#ifndef KERNELS_UTILITY_FILL_H
#define KERNELS_UTILITY_FILL_H

#include "kernels/utility/utility.h"
#include "kernproof/operation.h"

#define KP_VALUES_PARAM(Args, inputs) \
    KP_CHOICE(Args, fill, "ordinary bits ties", "generated input", .feeds = inputs)

static inline double kp_utility_value(kp_utility_fill fill, int64_t index, uint64_t seed)
{
    const uint32_t bits = (uint32_t)kp_random_bits(seed, index);
    if (fill == KP_VALUES_ORDINARY)
        return kp_uniform(seed, index, -1, 1);
    if (fill == KP_VALUES_BITS)
        return (double)kp_float_from_bits(bits);
    /* Halfway between neighbours of either 16-bit type, or one float to a side of that. */
    float (*const decode)(uint16_t) = index % 2 ? kp_f16_to_float : kp_bf16_to_float;
    const float half = decode((uint16_t)bits) / 2 + decode((uint16_t)(bits + 1)) / 2;
    return (double)kp_float_from_bits(kp_float_bits(half) + (bits >> 16) % 3 - 1);
}

#endif
