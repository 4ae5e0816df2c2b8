#include "kernels/splat/work.h"
#include "kernels/splat/pixels.h"

#include <math.h>

enum { COUNTED_GAUSSIANS = 1 << 15 };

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

/* The pixels for each node of the coarsest grid, by powers of two, that has two nodes to the least
 * sigma. On a coarser one, aliasing is more than fp32's rounding. */
static double pixels_per_node(const kp_splat_args *args, int64_t gaussian)
{
    const double sx = (double)args->sigmas[3 * gaussian] * pixels_per_unit(args->width);
    const double sy = (double)args->sigmas[3 * gaussian + 1] * pixels_per_unit(args->height);
    const double rho = (double)args->sigmas[3 * gaussian + 2];
    const double greatest = (sx * sx + sy * sy) / 2 + hypot((sx * sx - sy * sy) / 2, rho * sx * sy);
    const double least_sigma = sx * sy * sqrt((1 - rho * rho) / greatest);
    return least_sigma >= 4 ? exp2(2 * floor(log2(least_sigma / 2))) : 1;
}

static double count_pairs(const kp_splat_args *args, bool on_nodes)
{
    if (!args->sigmas || !args->coords || args->n == 0)
        return 0;
    const int64_t counted = args->n < COUNTED_GAUSSIANS ? args->n : COUNTED_GAUSSIANS;
    double pairs = 0;
#pragma omp parallel for reduction(+ : pairs)
    for (int64_t i = 0; i < counted; i++) {
        const int64_t gaussian = i * args->n / counted;
        pairs += pairs_of(args, gaussian) / (on_nodes ? pixels_per_node(args, gaussian) : 1);
    }
    return pairs * (double)args->n / (double)counted;
}

double kp_splat_pairs(const kp_splat_args *args)
{
    return count_pairs(args, false);
}

double kp_splat_samples(const kp_splat_args *args)
{
    return count_pairs(args, true);
}
