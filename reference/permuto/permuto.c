/* The lattice encoding and its gradients, as sums over the tents of simplex.h. What the rounding of
 * the elevated point may cost is slack, which grows with the level's scale. */
#include "kernproof/reference.h"
#include "reference/hashgrid/elements.h"
#include "reference/hashgrid/scatter.h"
#include "reference/permuto/simplex.h"

typedef kp_permuto_args args_t;

enum { GRAD_TABLE = 3 };

/* What a weight's own roundings may do to it, which no other weight makes up for. */
static const double LAST_ROUNDINGS = 4 * 0x1p-24;

static int64_t first_entry(const args_t *args, int32_t level)
{
    return (int64_t)level << args->log2_size;
}

static kp_truth weight_of(const kp_true_simplex *simplex, int32_t v)
{
    const double weight = simplex->vertices[v].weight;
    return kp_bounded(weight, fabs(weight), simplex->doubt);
}

/* The most that a kernel's weights can sum to in magnitude, where it may pick any vertices. */
static double lost_weight(const args_t *args, const kp_true_simplex *simplex)
{
    return simplex->lost ? 2 + (args->dims + 1) * simplex->doubt : 0;
}

/* `largest` bounds the table's values. */
static kp_truth interpolate(const args_t *args, int64_t index, double largest)
{
    const kp_encoded_place at = KP_ENCODED_PLACE(args, index);
    kp_true_simplex simplex;
    kp_true_simplex_of(&simplex, args, at.level, at.point);
    if (simplex.count == 0)
        return kp_open();
    double values[KP_MOST_VERTICES];
    kp_sum sum = kp_sum_start();
    for (int32_t v = 0; v < simplex.count; v++) {
        const int64_t entry = first_entry(args, at.level) + simplex.vertices[v].entry;
        values[v] = kp_read(args->table, args->dtype, entry * args->features + at.feature);
        kp_truth weight = weight_of(&simplex, v);
        weight.slack = LAST_ROUNDINGS;
        kp_sum_add(&sum, kp_mul(weight, kp_exact(values[v])));
    }
    /* However the point is rounded, its weights sum to one: what one gains, others lose. */
    double from_zero = 0;
    double from_result = 0;
    for (int32_t v = 0; v < simplex.count; v++) {
        from_zero += fabs(values[v]);
        from_result += fabs(values[v] - (double)sum.value);
    }
    sum.slack += simplex.doubt * (simplex.lost ? from_zero : fmin(from_zero, from_result));
    sum.slack += lost_weight(args, &simplex) * largest;
    return kp_sum_total(&sum);
}

/* The derivative of elevated coordinate j in the scaled coordinate `axis`. */
static kp_truth lift(int32_t j, int32_t axis)
{
    return kp_exact(j <= axis ? 1 : j == axis + 1 ? -j : 0);
}

/* The gradient jumps at a face, so near one each tent may have any of its slopes. */
static kp_truth slope_on_level(const args_t *args, int32_t level, int64_t point, int32_t axis,
                               double largest)
{
    kp_true_simplex simplex;
    kp_true_simplex_of(&simplex, args, level, point);
    if (simplex.count == 0)
        return kp_open();
    double gradient[KP_ENCODING_MAX_FEATURES];
    KP_READ_GRADIENT(args, point, level, gradient);
    kp_sum sum = kp_sum_start();
    double reach = 0;
    for (int32_t v = 0; v < simplex.count; v++) {
        const kp_true_vertex *vertex = &simplex.vertices[v];
        const kp_truth dot = kp_entry_dot(args->table, args->dtype, args->features,
                                          first_entry(args, level) + vertex->entry, gradient);
        reach += fabs(dot.value);
        if (v <= args->dims)
            kp_sum_add(
                &sum, kp_mul(dot, kp_sub(lift(vertex->lowest, axis), lift(vertex->highest, axis))));
    }
    for (int32_t f = 0; simplex.lost && f < args->features; f++)
        reach += (args->dims + 1) * fabs(gradient[f]) * largest;
    if (simplex.lost || simplex.count > args->dims + 1)
        sum.slack += 2 * (axis + 2) * reach;
    return kp_mul(kp_sum_total(&sum),
                  kp_rounded((double)args->scales[level * args->dims + axis] / (args->dims + 1)));
}

static kp_truth to_position(const args_t *args, int64_t index, double largest)
{
    kp_sum sum = kp_sum_start();
    for (int32_t l = 0; l < args->levels; l++)
        kp_sum_add(&sum, slope_on_level(args, l, index / args->dims, (int32_t)(index % args->dims),
                                        largest));
    return kp_sum_total(&sum);
}

static bool gather(const args_t *args, kp_truth (*element)(const args_t *, int64_t, double),
                   const int64_t *indices, int64_t count, kp_truth *truths)
{
    const int64_t values = args->entries * args->features;
    double largest = 0;
#pragma omp parallel for reduction(max : largest) if (values > 1 << 16)
    for (int64_t i = 0; i < values; i++) {
        const double size = fabs(kp_read(args->table, args->dtype, i));
        largest = size > largest && isfinite(size) ? size : largest;
    }
#pragma omp parallel for schedule(dynamic, 64) if (count > 256)
    for (int64_t i = 0; i < count; i++)
        truths[i] = element(args, indices[i], largest);
    return true;
}

static void scatter_point(kp_scatter *scatter, int64_t point)
{
    const args_t *args = scatter->args;
    kp_true_simplex simplex;
    kp_true_simplex_of(&simplex, args, scatter->level, point);
    double gradient[KP_ENCODING_MAX_FEATURES];
    KP_READ_GRADIENT(args, point, scatter->level, gradient);
    for (int32_t v = 0; v < simplex.count; v++)
        if (kp_scatter_wants(scatter, simplex.vertices[v].entry))
            kp_scatter_add(scatter, simplex.vertices[v].entry, weight_of(&simplex, v), gradient);
    for (int32_t f = 0; simplex.lost && f < args->features; f++)
        scatter->anywhere[f] +=
            simplex.count ? lost_weight(args, &simplex) * fabs(gradient[f]) : HUGE_VAL;
}

static bool forward(const args_t *args, int tensor, const int64_t *indices, int64_t count,
                    kp_truth *truths)
{
    (void)tensor;
    return gather(args, interpolate, indices, count, truths);
}

static bool backward(const args_t *args, int tensor, const int64_t *indices, int64_t count,
                     kp_truth *truths)
{
    if (tensor != GRAD_TABLE)
        return gather(args, to_position, indices, count, truths);
    kp_scatter scatter = {.args = args,
                          .visit = scatter_point,
                          .points = args->n,
                          .features = args->features,
                          .size = first_entry(args, 1)};
    for (; scatter.level < args->levels; scatter.level++, scatter.offset += scatter.size)
        if (!kp_scatter_level(scatter, indices, count, truths))
            return false;
    return true;
}

static double forward_cost(const args_t *args, int tensor)
{
    (void)tensor;
    return 100 + 10 * (args->dims + 1) * (args->dims + 1);
}

/* The pass over the points costs the same however few elements of grad_table are asked for. */
static double backward_cost(const args_t *args, int tensor)
{
    const double visits = tensor == GRAD_TABLE
                              ? ldexp((double)args->n, -args->log2_size) / args->features
                              : 2 * args->levels;
    return visits * forward_cost(args, tensor);
}

/* The scales count every rounding after the weights; K = 4 leaves room for other orders. */
KP_REFERENCE(permuto_forward, .k = 4, .elements = forward, .cost = forward_cost);
KP_REFERENCE(permuto_backward, .k = 4, .elements = backward, .cost = backward_cost);
