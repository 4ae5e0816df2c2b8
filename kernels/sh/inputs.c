#include "kernels/sh/inputs.h"

#include "kernproof/random.h"

static double with_random_sign(double size, uint64_t seed, int64_t index)
{
    return kp_random_bits(seed, index) & 1U ? -size : size;
}

/* One component of the unit vector at height z, `radius` from the axis. */
static double on_sphere(int64_t axis, double z, double radius, double azimuth)
{
    if (axis == 2)
        return z;
    return radius * (axis == 0 ? cos(azimuth) : sin(azimuth));
}

static double uniform_component(int64_t axis, uint64_t seed)
{
    const double z = kp_uniform(seed, 0, -1, 1);
    return on_sphere(axis, z, sqrt(1 - z * z), kp_uniform(seed, 1, -M_PI, M_PI));
}

static double polar_component(int64_t axis, uint64_t seed)
{
    const double tilt = kp_random_below(seed, 0, 8) ? kp_log_uniform(seed, 1, 1e-8, 0.3) : 0;
    return on_sphere(axis, with_random_sign(cos(tilt), seed, 2), sin(tilt),
                     kp_uniform(seed, 3, -M_PI, M_PI));
}

/* The zeros of order m lie at azimuths that are multiples of pi / 2m. Those of the Legendre
 * polynomial of band l lie near the tilts of Tricomi's approximation. */
static double nodal_component(int64_t axis, uint64_t seed)
{
    const int64_t m = 1 + kp_random_below(seed, 0, KP_SH_MAX_DEGREE - 1);
    const double azimuth = (double)kp_random_below(seed, 1, 4 * m) * M_PI_2 / (double)m;
    const double miss = with_random_sign(kp_log_uniform(seed, 2, 1e-9, 1e-3), seed, 3);

    const int64_t band = 1 + kp_random_below(seed, 4, KP_SH_MAX_DEGREE - 1);
    const double l = (double)band;
    const double tilt = ((double)kp_random_below(seed, 5, band) + 0.75) * M_PI / (l + 0.5);
    const double z = (1 - (l - 1) / (8 * l * l * l)) * cos(tilt);
    return on_sphere(axis, z, sqrt(1 - z * z), azimuth + miss);
}

/* The first 8^3 directions hold every triple of these values. */
static double special_component(int64_t direction, int64_t axis)
{
    static const double special[8] = {0, 1, -1, -0.0, 0x1p-140, 0.5, -3, (double)NAN};
    return special[direction >> 3 * (2 - axis) & 7];
}

double kp_sh_generate_direction(kp_sh_fill fill, int64_t index, uint64_t seed)
{
    const int64_t axis = index % 3;
    const uint64_t own_seed = kp_random_bits(seed, index / 3);
    switch (fill) {
    case KP_SH_POLES:
        return polar_component(axis, own_seed);
    case KP_SH_NODES:
        return nodal_component(axis, own_seed);
    case KP_SH_SCALED:
        return with_random_sign(kp_log_uniform(own_seed, axis, 0x1p-24, 0x1p4), own_seed, 3 + axis);
    case KP_SH_SPECIAL:
        return special_component(index / 3, axis);
    default:
        return uniform_component(axis, own_seed);
    }
}

static double cancelling_factor(const kp_sh_backward_stored_args *args, bool of_jacobian,
                                int64_t index, uint64_t seed)
{
    const int64_t position = args->layout == KP_SH_AOS ? index : index / args->n;
    const int64_t harmonic = position % (args->degree * args->degree);
    const double size = kp_uniform(seed, index, 0.99, 1.01);
    return of_jacobian && harmonic % 2 ? -size : size;
}

/* NaN is rare, or it would be in every sum. */
static double special_factor(int64_t index, uint64_t seed)
{
    static const double small[] = {0, -0.0, 0x1p-24, -0x1p-130};
    const int64_t draw = kp_random_below(seed, index, 512);
    if (draw == 0)
        return (double)NAN;
    return draw < 256 ? small[draw % 4] : kp_uniform(seed, index, -1, 1);
}

double kp_sh_generate_factor(const kp_sh_backward_stored_args *args, bool of_jacobian,
                             int64_t index, uint64_t seed)
{
    switch (args->terms) {
    case KP_SH_TERMS_SCALED:
        return with_random_sign(kp_log_uniform(seed, index, 0x1p-12, 0x1p6), seed, index);
    case KP_SH_TERMS_CANCELLING:
        return cancelling_factor(args, of_jacobian, index, seed);
    case KP_SH_TERMS_SPECIAL:
        return special_factor(index, seed);
    default:
        return kp_uniform(seed, index, -1, 1);
    }
}
