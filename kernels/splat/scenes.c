#include "kernels/splat/scenes.h"
#include "kernproof/random.h"

#define COUNT(array) ((int64_t)(sizeof(array) / sizeof *(array)))

enum { CORNER_STEP = 16, COUNTED_GAUSSIANS = 1 << 15 };

/* Pixels to a unit of the coordinates. */
static double pixels_per_unit(int64_t size)
{
    return size > 1 ? (double)(size - 1) / 2 : 1;
}

static double pixel_position(int64_t pixel, int64_t size)
{
    return (double)(2 * pixel - (size - 1)) / 2 / pixels_per_unit(size);
}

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

/* The first pixel at or after a coordinate, and the last at or before it. */
static double first_pixel(double position, int64_t size)
{
    return fmax(ceil(position * pixels_per_unit(size) + (double)(size - 1) / 2), 0);
}

static double last_pixel(double position, int64_t size)
{
    return fmin(floor(position * pixels_per_unit(size) + (double)(size - 1) / 2), (double)size - 1);
}

/* Row by row: along one, the weight is a Gaussian about x + rho V sx. */
static double pairs_of(const kp_splat_args *args, int64_t gaussian)
{
    const double sx = (double)args->sigmas[3 * gaussian];
    const double sy = (double)args->sigmas[3 * gaussian + 1];
    const double rho = (double)args->sigmas[3 * gaussian + 2];
    const double x = (double)args->coords[2 * gaussian];
    const double y = (double)args->coords[2 * gaussian + 1];
    if (!(sx > 0 && sy > 0 && fabs(rho) < 1 && isfinite(sx + sy + x + y)))
        return 0;

    const double dmax = (double)args->dmax;
    const double limit = -2 * log(KP_SPLAT_FAINT);
    const double reach = fmin(sqrt(limit) * sy, dmax);
    const double top = first_pixel(y - reach, args->height);
    const double bottom = last_pixel(y + reach, args->height);
    if (top > bottom)
        return 0;
    double pairs = 0;
    for (int64_t row = (int64_t)top; row <= (int64_t)bottom; row++) {
        const double v = (pixel_position(row, args->height) - y) / sy;
        const double half = sx * sqrt(fmax(limit - v * v, 0) * (1 - rho * rho));
        const double left = first_pixel(x + fmax(rho * v * sx - half, -dmax), args->width);
        const double right = last_pixel(x + fmin(rho * v * sx + half, dmax), args->width);
        pairs += fmax(right - left + 1, 0);
    }
    return pairs;
}

double kp_splat_pairs(const kp_splat_args *args)
{
    if (!args->sigmas || !args->coords || args->n == 0)
        return 0;
    const int64_t counted = args->n < COUNTED_GAUSSIANS ? args->n : COUNTED_GAUSSIANS;
    double pairs = 0;
#pragma omp parallel for reduction(+ : pairs)
    for (int64_t i = 0; i < counted; i++)
        pairs += pairs_of(args, i * args->n / counted);
    return pairs * (double)args->n / (double)counted;
}
