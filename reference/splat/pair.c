#include "reference/splat/pair.h"

/* exp(-110) is far under fp32's least subnormal. */
#define UNDERFLOW_EXPONENT 110

/* Along one axis, from a centre to a pixel. */
typedef struct {
    double value, error;
    bool inside, on_edge; /* of the window */
} offset;

static double pitch_of(int64_t size)
{
    return size > 1 ? 2 / (double)(size - 1) : 1;
}

static double position_of(int64_t pixel, int64_t size)
{
    return size > 1 ? 2 * (double)pixel / (double)(size - 1) - 1 : 0;
}

/* A kernel forms a pixel's position, or a centre's place among the pixels, in fp32: up to 4
 * roundings of a number near 1. It may also step to the pixel from the corner of a tile: as many
 * roundings of 8 pixels, or of the whole image where that is less. */
static double offset_error(double distance, int64_t size)
{
    return KP_SPLAT_UNIT * (0.5 + (size > 9 ? 4 * pitch_of(size) : 1) + distance);
}

static inline offset offset_to(int64_t pixel, int64_t size, double centre, double dmax)
{
    const double value = position_of(pixel, size) - centre;
    const double error = offset_error(fabs(value), size);
    /* Where the pitch is a power of two, a pixel exactly on the edge is so in fp32 too. */
    const bool exact = fabs(value) == dmax && ((size - 1) & (size - 2)) == 0;
    return (offset){value, error, fabs(value) <= dmax, !exact && fabs(fabs(value) - dmax) <= error};
}

/* The sigmas past which the weight underflows even if the quadratic form cancels as badly as
 * exponent_error allows. Very near |rho| = 1 there is no such distance. */
static double underflow_sigmas(const kp_splat_gaussian *g)
{
    const double terms = (1 + fabs(g->rho)) / (1 - fabs(g->rho));
    const double kept = 1 - KP_SPLAT_UNIT * (terms + g->cancellation);
    return kept > 0 ? sqrt(2 * UNDERFLOW_EXPONENT / kept) : HUGE_VAL;
}

static kp_splat_span span_of(double centre, double distance, double dmax, int64_t size)
{
    double reach = fmin(distance, dmax);
    reach += 2 * offset_error(reach, size);
    const double origin = position_of(0, size);
    const double first = fmax(ceil((centre - reach - origin) / pitch_of(size)), 0);
    const double last = fmin(floor((centre + reach - origin) / pitch_of(size)), (double)size - 1);
    return first <= last ? (kp_splat_span){(int64_t)first, (int64_t)last} : (kp_splat_span){0, -1};
}

kp_splat_gaussian kp_splat_gaussian_at(const kp_splat_args *args, int64_t index)
{
    const double sx = (double)args->sigmas[3 * index];
    const double sy = (double)args->sigmas[3 * index + 1];
    const double rho = (double)args->sigmas[3 * index + 2];
    kp_splat_gaussian g = {
        .columns = {0, -1},
        .rows = {0, -1},
        .x = (double)args->coords[2 * index],
        .y = (double)args->coords[2 * index + 1],
        .rho = rho,
        .per_sx = 1 / sx,
        .per_sy = 1 / sy,
        .per_spread = 1 / (1 - rho * rho),
        .cancellation = rho * rho / (1 - rho * rho) / KP_SPLAT_K,
        .index = index,
    };
    const bool finite = isfinite(sx) && isfinite(sy) && isfinite(g.x) && isfinite(g.y);
    if (finite && sx > 0 && sy > 0 && fabs(rho) < 1) {
        const double sigmas = underflow_sigmas(&g);
        g.columns = span_of(g.x, sigmas * sx, (double)args->dmax, args->width);
        g.rows = span_of(g.y, sigmas * sy, (double)args->dmax, args->height);
    }
    return g;
}

/* How far rounding may move the exponent. */
static double exponent_error(const kp_splat_pair *p, const kp_splat_gaussian *g, double exponent)
{
    const double rho = g->rho;
    const double by_u = fabs(p->u - rho * p->v) * g->per_spread;
    const double by_v = fabs(p->v - rho * p->u) * g->per_spread;
    /* A kernel that completes the square rounds an offset apart in each of its two uses. */
    const double slope =
        (by_u + fabs(rho) * by_v) * p->u_error + (by_v + fabs(rho) * by_u) * p->v_error;
    const double bend = (p->u_error + p->v_error) * (p->u_error + p->v_error) * g->per_spread / 2;
    const double terms =
        (p->u * p->u + 2 * fabs(rho * p->u * p->v) + p->v * p->v) * g->per_spread / 2;
    return slope + bend + KP_SPLAT_UNIT * (terms + exponent * g->cancellation);
}

/* exp(error - exponent) - exp(-exponent), which is not linearised: at a sigma near a position's
 * rounding, the error is the whole weight. */
static double weight_error(double weight, double exponent, double error)
{
    if (error < 0x1p-10 && error < exponent)
        return weight * error * (1 + error / 2 * (1 + error / 3));
    return exp(fmin(error - exponent, 0)) * -expm1(-error);
}

bool kp_splat_pair_at(const kp_splat_args *args, const kp_splat_gaussian *gaussian, int64_t row,
                      int64_t column, kp_splat_pair *pair)
{
    const offset dx = offset_to(column, args->width, gaussian->x, (double)args->dmax);
    const offset dy = offset_to(row, args->height, gaussian->y, (double)args->dmax);
    if (!(dx.inside || dx.on_edge) || !(dy.inside || dy.on_edge))
        return false;

    const double u = dx.value * gaussian->per_sx;
    const double v = dy.value * gaussian->per_sy;
    *pair = (kp_splat_pair){.u = u,
                            .v = v,
                            .u_error = dx.error * gaussian->per_sx,
                            .v_error = dy.error * gaussian->per_sy};
    const double exponent = (u * u - 2 * gaussian->rho * u * v + v * v) * gaussian->per_spread / 2;
    const double error = exponent_error(pair, gaussian, exponent);
    if (exponent - error > UNDERFLOW_EXPONENT)
        return false;

    pair->weight = exp(-exponent);
    pair->weight_error = weight_error(pair->weight, exponent, error);
    pair->inside = dx.inside && dy.inside;
    pair->optional = dx.on_edge || dy.on_edge || pair->weight - pair->weight_error < KP_SPLAT_FAINT;
    return true;
}

double kp_splat_mean_reach(const kp_splat_args *args)
{
    enum { SAMPLES = 256 };
    if (!args->sigmas || !args->coords || args->n == 0)
        return 0;
    double pixels = 0;
    for (int64_t i = 0; i < SAMPLES; i++) {
        const kp_splat_gaussian g = kp_splat_gaussian_at(args, i * args->n / SAMPLES);
        pixels +=
            (double)((g.columns.last - g.columns.first + 1) * (g.rows.last - g.rows.first + 1));
    }
    return pixels / SAMPLES;
}
