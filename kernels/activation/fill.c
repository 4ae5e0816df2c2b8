#include "kernels/activation/fill.h"

#include <float.h>

static double special_value(int64_t index)
{
    /* 252.898209 and 52516.4336 lie unusually near multiples of pi/2. */
    static const float sizes[] = {
        0,           0x1p-149F,   FLT_MIN,     1e-20F, 1e-9F, 0.05F,   0.5F,     0.55F,
        0.99999994F, 1,           1.5F,        2,      8.9F,  10,      17,       1.57079637F,
        3.14159274F, 252.898209F, 52516.4336F, 44,     87.3F, 88.72F,  88.73F,   104,
        65504,       65536,       1e10F,       2e18F,  1e20F, FLT_MAX, INFINITY, NAN,
    };
    const double size = (double)sizes[index / 2 % (int64_t)(sizeof sizes / sizeof *sizes)];
    return index % 2 ? -size : size;
}

static double random_sign(int64_t index, uint64_t seed)
{
    return kp_random_bits(seed, index) & 1U ? -1 : 1;
}

double kp_filled_value(kp_activation_fill fill, int64_t index, uint64_t seed)
{
    switch (fill) {
    case KP_FILL_SMALL:
        return random_sign(index, seed) * kp_log_uniform(seed, index, 1e-12, 0.05);
    case KP_FILL_NEGATIVE:
        return -kp_log_uniform(seed, index, 1, 1000);
    case KP_FILL_POSITIVE:
        return kp_log_uniform(seed, index, 1, 1000);
    case KP_FILL_HUGE:
        return random_sign(index, seed) * kp_log_uniform(seed, index, 1000, (double)FLT_MAX);
    case KP_FILL_BITS:
        return (double)kp_float_from_bits((uint32_t)kp_random_bits(seed, index));
    case KP_FILL_SPECIAL:
        return special_value(index);
    default:
        return kp_uniform(seed, index, -4, 4);
    }
}

double kp_filled_fraction(kp_activation_fill fill, int64_t index, uint64_t seed)
{
    switch (fill) {
    case KP_FILL_ORDINARY:
        return kp_uniform(seed, index, 0, 1);
    case KP_FILL_SMALL:
        return 0.5 + kp_filled_value(fill, index, seed);
    case KP_FILL_NEGATIVE:
        return kp_log_uniform(seed, index, 1e-12, 0.25);
    case KP_FILL_POSITIVE:
        return 1 - kp_log_uniform(seed, index, 1e-7, 0.25);
    default:
        return kp_filled_value(fill, index, seed);
    }
}
