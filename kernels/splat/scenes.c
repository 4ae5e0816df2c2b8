#include "kernels/splat/scenes.h"
#include "kernels/splat/pixels.h"
#include "kernproof/random.h"

#define COUNT(array) ((int64_t)(sizeof(array) / sizeof *(array)))

enum { CORNER_STEP = 16 };

static double generate_shape(const kp_splat_args *args, int64_t index, uint64_t seed)
{
    const int64_t gaussian = index / 3;
    const bool diagonal = args->shapes == KP_SPLAT_DIAGONAL;
    if (index % 3 == 2)
        return args->rho_max *
               (diagonal ? (gaussian % 2 ? 1 : -1) : kp_uniform(seed, index, -1, 1));
    const double pixels =
        kp_log_uniform(seed, diagonal ? 3 * gaussian : index, args->sigma_min, args->sigma_max);
    return pixels / pixels_per_unit(index % 3 ? args->height : args->width);
}

static double generate_centre(const kp_splat_args *args, int64_t index, uint64_t seed)
{
    const int64_t size = index % 2 ? args->height : args->width;
    const double anywhere = kp_uniform(seed, index, -1, 1);
    /* To be outside, one coordinate is enough: x and y take turns. */
    const bool leaves = index / 2 % 2 == index % 2;
    switch (args->centres) {
    case KP_SPLAT_CLUSTER:
        return 0.3 + anywhere / 10;
    case KP_SPLAT_POINT:
        return pixel_position(size / 3, size);
    case KP_SPLAT_PIXELS:
        return pixel_position(kp_random_below(seed, index, size), size);
    case KP_SPLAT_CORNERS:
        return pixel_position(kp_random_below(seed, index, size) / CORNER_STEP * CORNER_STEP, size);
    case KP_SPLAT_OUTSIDE:
        return leaves ? copysign(1.001, anywhere) + anywhere / 2 : anywhere;
    case KP_SPLAT_FAR:
        return leaves ? copysign(pow(10, 1 + 5 * fabs(anywhere)), anywhere) : anywhere;
    default:
        return anywhere;
    }
}

/* Each odd Gaussian takes the next of the ways to be invalid. Fields are sx, sy, rho, x, y. */
static double spoil(int64_t gaussian, int64_t field, double value)
{
    static const struct {
        int field;
        float value;
    } faults[] = {
        {0, 0},        {1, -0.0F}, {0, -0.1F},    {1, -0.2F}, {0, INFINITY},  {1, INFINITY},
        {0, NAN},      {1, NAN},   {2, 1},        {2, -1},    {2, 1.5F},      {2, NAN},
        {2, INFINITY}, {3, NAN},   {3, INFINITY}, {4, NAN},   {4, -INFINITY},
    };
    const int64_t fault = gaussian / 2 % COUNT(faults);
    return gaussian % 2 && faults[fault].field == field ? (double)faults[fault].value : value;
}

double kp_splat_generate(const kp_splat_args *args, int tensor, int64_t index, uint64_t seed)
{
    const bool invalid = args->shapes == KP_SPLAT_INVALID;
    if (tensor == KP_SPLAT_SIGMAS) {
        const double value = generate_shape(args, index, seed);
        return invalid ? spoil(index / 3, index % 3, value) : value;
    }
    if (tensor == KP_SPLAT_COORDS) {
        const double value = generate_centre(args, index, seed);
        return invalid ? spoil(index / 2, 3 + index % 2, value) : value;
    }
    return kp_uniform(seed, index, tensor == KP_SPLAT_COLORS ? 0 : -1, 1);
}
