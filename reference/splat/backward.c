/* The gradients: for each Gaussian, a sum over every pixel that it can reach. */
#include "kernproof/reference.h"
#include "reference/splat/pair.h"

/* A Gaussian's shape and centre, in the order of their tensors. */
typedef enum { SX, SY, RHO, X, Y } parameter;

/* The derivative of the weight's logarithm. */
static inline double slope(const kp_splat_gaussian *g, parameter by, double u, double v)
{
    const double along_x = (u - g->rho * v) * g->per_spread;
    const double along_y = (v - g->rho * u) * g->per_spread;
    switch (by) {
    case SX:
        return u * along_x * g->per_sx;
    case SY:
        return v * along_y * g->per_sy;
    case RHO:
        return (u * v - g->rho * (u * along_x + v * along_y)) * g->per_spread;
    case X:
        return along_x * g->per_sx;
    default:
        return along_y * g->per_sy;
    }
}

/* The magnitudes of the slope's parts, for u and v that are not negative. A sigma's are those of
 * the completed square, which include the expanded form's. */
static inline double slope_size(const kp_splat_gaussian *g, parameter by, double u, double v)
{
    const double rho = fabs(g->rho);
    const double along_x = u + rho * v;
    const double along_y = v + rho * u;
    switch (by) {
    case SX:
        return along_x * along_x * g->per_spread * g->per_sx;
    case SY:
        return along_y * along_y * g->per_spread * g->per_sy;
    case RHO:
        return (u * v + rho * (u * along_x + v * along_y) * g->per_spread) * g->per_spread;
    case X:
        return along_x * g->per_spread * g->per_sx;
    default:
        return along_y * g->per_spread * g->per_sy;
    }
}

static void add_color_terms(const kp_splat_args *args, const kp_splat_pair *pair, int64_t pixel,
                            kp_sum *sums)
{
    for (int c = 0; c < args->channels; c++) {
        const double grad = kp_read(args->grad_image, args->dtype, pixel * args->channels + c);
        kp_splat_add_term(&sums[c], pair,
                          (kp_splat_factor){grad, fabs(grad), KP_SPLAT_UNIT * fabs(grad)});
    }
}

static void add_slope_terms(const kp_splat_args *args, const kp_splat_gaussian *g,
                            const kp_splat_pair *pair, int64_t pixel, parameter first, int count,
                            kp_sum *sums)
{
    /* The loss's derivative in the weight. */
    double pull = 0;
    double pull_size = 0;
    for (int c = 0; c < args->channels; c++) {
        const double term = kp_read(args->grad_image, args->dtype, pixel * args->channels + c) *
                            kp_read(args->colors, args->dtype, g->index * args->channels + c);
        pull += term;
        pull_size += fabs(term);
    }
    /* A unit each for the pull and the slope, and 1 - rho^2, rounded once, up to twice over. */
    const double rounding = KP_SPLAT_UNIT * (2 + 2 * g->cancellation);
    const double u = fabs(pair->u);
    const double v = fabs(pair->v);
    for (int i = 0; i < count; i++) {
        const parameter by = (parameter)((int)first + i);
        const double size = slope_size(g, by, u, v);
        const double most =
            slope_size(g, by, u + pair->u_error, v + pair->v_error) * (1 + rounding);
        kp_splat_add_term(&sums[i], pair,
                          (kp_splat_factor){pull * slope(g, by, pair->u, pair->v), pull_size * size,
                                            pull_size * (most - size)});
    }
}

static int row_length(const kp_splat_args *args, int tensor)
{
    return tensor == KP_SPLAT_GRAD_SIGMAS ? 3 : tensor == KP_SPLAT_GRAD_COORDS ? 2 : args->channels;
}

/* One Gaussian's row of an output. */
static void sum_gaussian(const kp_splat_args *args, int tensor, int64_t index, kp_sum *sums)
{
    const kp_splat_gaussian g = kp_splat_gaussian_at(args, index);
    const int length = row_length(args, tensor);
    for (int i = 0; i < length; i++)
        sums[i] = kp_sum_start();
    for (int64_t row = g.rows.first; row <= g.rows.last; row++)
        for (int64_t column = g.columns.first; column <= g.columns.last; column++) {
            const int64_t pixel = row * args->width + column;
            kp_splat_pair pair;
            if (!kp_splat_pair_at(args, &g, row, column, &pair))
                continue;
            if (tensor == KP_SPLAT_GRAD_COLORS)
                add_color_terms(args, &pair, pixel, sums);
            else
                add_slope_terms(args, &g, &pair, pixel, tensor == KP_SPLAT_GRAD_SIGMAS ? SX : X,
                                length, sums);
        }
}

bool kp_splat_true_gradients(const kp_splat_args *args, int tensor, const int64_t *indices,
                             int64_t count, kp_truth *truths)
{
    const int length = row_length(args, tensor);
#pragma omp parallel for schedule(dynamic)
    for (int64_t first = 0; first < count; first++) {
        const int64_t gaussian = indices[first] / length;
        if (first > 0 && indices[first - 1] / length == gaussian)
            continue;
        kp_sum sums[KP_SPLAT_MAX_CHANNELS];
        sum_gaussian(args, tensor, gaussian, sums);
        for (int64_t i = first; i < count && indices[i] / length == gaussian; i++)
            truths[i] = kp_sum_total(&sums[indices[i] % length]);
    }
    return true;
}

static double cost(const kp_splat_args *args, int tensor)
{
    (void)tensor;
    return 100 + 120 * kp_splat_mean_reach(args);
}

KP_REFERENCE(splat_backward, .k = KP_SPLAT_K, .elements = kp_splat_true_gradients, .cost = cost);
