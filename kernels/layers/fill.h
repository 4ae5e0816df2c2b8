/* The generated inputs that the layers share. */
#ifndef KERNELS_LAYERS_FILL_H
#define KERNELS_LAYERS_FILL_H

#include "kernels/layers/layers.h"
#include "kernproof/operation.h"

#define KP_LAYERS_FILL(Args, tensors)                                                \
    KP_CHOICE(Args, fill, "normal positive outliers ties zeros", "generated values", \
              .feeds = tensors)

/* The sum of four uniform draws: near enough to normal, at a fraction of the cost. */
static inline double kp_about_normal(uint64_t bits)
{
    const uint64_t sum =
        (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
    return ((double)sum * 0x1p-16 - 2) * 1.7320508075688772;
}

static inline double kp_layers_value(kp_layers_fill fill, int64_t index, uint64_t seed)
{
    const double normal = kp_about_normal(kp_random_bits(seed, index));
    switch (fill) {
    case KP_LAYERS_POSITIVE:
        return kp_uniform(seed, index, 0, 1);
    case KP_LAYERS_OUTLIERS:
        return kp_random_below(~seed, index, 128) ? normal : 20 * normal;
    case KP_LAYERS_TIES:
        return (double)(kp_random_below(seed, index, 7) - 3);
    case KP_LAYERS_ZEROS:
        return 0;
    default:
        return normal;
    }
}

#endif
