/* The hash grid and its gradients, each as a sum over corners of a weight or of its derivative.
 * The second-order terms are the first-order ones with every weight differentiated once more, along
 * grad_grad_positions. */
#include "kernproof/reference.h"
#include "reference/hashgrid/cell.h"
#include "reference/hashgrid/elements.h"
#include "reference/hashgrid/scales.h"
#include "reference/hashgrid/scatter.h"

typedef kp_hashgrid_args args_t;

/* The outputs of hashgrid_double_backward. */
enum { GRAD_GRAD_ENCODED = 4, GRAD_TABLE, GRAD_POSITIONS };

/* Null but in the double backward. */
static const float *direction(const args_t *args, int64_t point)
{
    return args->grad_grad_positions ? args->grad_grad_positions + point * args->dims : NULL;
}

/* What one level gives an element of a point: a feature's, or an axis's. */
typedef kp_truth level_term(kp_true_cell *cell, int32_t level, int64_t point, int32_t component);

static kp_truth at_any_scale(level_term *term, const args_t *args, int32_t level, int64_t point,
                             int32_t component)
{
    const kp_allowed_scales scales = kp_scales_allowed(args, level);
    kp_truth truth = kp_open();
    for (int s = 0; s < scales.count; s++) {
        kp_true_cell cell;
        kp_true_locate(&cell, args, level, scales.of[s], point);
        if (!cell.finite)
            return kp_open();
        const kp_truth at_scale = term(&cell, level, point, component);
        truth = s == 0 ? at_scale : kp_admitting(truth, at_scale);
    }
    return truth;
}

static kp_truth feature_of(kp_true_cell *cell, int32_t level, int64_t point, int32_t feature)
{
    (void)level;
    const args_t *args = cell->args;
    kp_sum sum = kp_sum_start();
    for (int k = 0; k < cell->corners; k++) {
        const int64_t entry = cell->level->offset + cell->entries[k];
        const double value = kp_read(args->table, args->dtype, entry * args->features + feature);
        const kp_truth weight = kp_true_weight(cell, k, KP_NO_AXIS, direction(args, point));
        kp_sum_add(&sum, kp_mul(weight, kp_exact(value)));
    }
    return kp_sum_total(&sum);
}

static kp_truth slope_of(kp_true_cell *cell, int32_t level, int64_t point, int32_t axis)
{
    const args_t *args = cell->args;
    double gradient[KP_ENCODING_MAX_FEATURES];
    KP_READ_GRADIENT(args, point, level, gradient);
    kp_sum sum = kp_sum_start();
    for (int k = 0; k < cell->corners; k++) {
        const int64_t entry = cell->level->offset + cell->entries[k];
        const kp_truth dot =
            kp_entry_dot(args->table, args->dtype, args->features, entry, gradient);
        kp_sum_add(&sum, kp_mul(kp_true_weight(cell, k, axis, direction(args, point)), dot));
    }
    return kp_sum_total(&sum);
}

static kp_truth interpolate(const args_t *args, int tensor, int64_t index)
{
    (void)tensor;
    const kp_encoded_place at = KP_ENCODED_PLACE(args, index);
    return at_any_scale(feature_of, args, at.level, at.point, at.feature);
}

static kp_truth to_position(const args_t *args, int tensor, int64_t index)
{
    (void)tensor;
    kp_sum sum = kp_sum_start();
    for (int32_t l = 0; l < args->levels; l++) {
        const kp_truth slope =
            at_any_scale(slope_of, args, l, index / args->dims, (int32_t)(index % args->dims));
        if (slope.slack == HUGE_VAL)
            return kp_open();
        kp_sum_add(&sum, slope);
    }
    return kp_sum_total(&sum);
}

static void scatter_point(kp_scatter *scatter, int64_t point)
{
    const args_t *args = scatter->args;
    kp_true_cell cell;
    kp_true_locate(&cell, args, scatter->level, args->level[scatter->level].scale, point);
    for (int k = 0; k < cell.corners; k++) {
        const uint32_t entry = cell.entries[k];
        if (!kp_scatter_wants(scatter, entry))
            continue;
        double gradient[KP_ENCODING_MAX_FEATURES];
        KP_READ_GRADIENT(args, point, scatter->level, gradient);
        const kp_truth weight = kp_true_weight(&cell, k, KP_NO_AXIS, direction(args, point));
        kp_scatter_add(scatter, entry, cell.finite ? weight : kp_open(), gradient);
    }
}

/* Fills the truths of those indices that lie in the level. */
static bool to_level(const args_t *args, int32_t level, const int64_t *indices, int64_t count,
                     kp_truth *truths)
{
    const kp_scatter scatter = {.args = args,
                                .visit = scatter_point,
                                .points = args->n,
                                .level = level,
                                .features = args->features,
                                .offset = args->level[level].offset,
                                .size = args->level[level].size};
    return kp_scatter_level(scatter, indices, count, truths);
}

static bool admit_other_scales(const args_t *args, int32_t level, const int64_t *indices,
                               int64_t count, kp_truth *truths)
{
    const kp_allowed_scales scales = kp_scales_allowed(args, level);
    if (scales.count == 1 || count == 0)
        return true;
    args_t moved = *args;
    kp_hashgrid_level *own = &moved.level[level];
    kp_truth *others = calloc((size_t)count, sizeof *others);
    bool ok = others != NULL;
    for (int s = 1; ok && s < scales.count; s++) {
        own->scale = scales.of[s];
        ok = to_level(&moved, level, indices, count, others);
        for (int64_t i = 0; i < count; i++)
            if ((uint64_t)(indices[i] / args->features - own->offset) < own->size)
                truths[i] = kp_admitting(truths[i], others[i]);
    }
    free(others);
    return ok;
}

static bool to_table(const args_t *args, int tensor, const int64_t *indices, int64_t count,
                     kp_truth *truths)
{
    (void)tensor;
    bool ok = true;
    for (int32_t l = 0; ok && l < args->levels; l++)
        ok = to_level(args, l, indices, count, truths) &&
             admit_other_scales(args, l, indices, count, truths);
    return ok;
}

static bool second_order(const args_t *args, int tensor, const int64_t *indices, int64_t count,
                         kp_truth *truths)
{
    if (tensor == GRAD_TABLE)
        return to_table(args, tensor, indices, count, truths);
#pragma omp parallel for if (count > 256)
    for (int64_t i = 0; i < count; i++)
        truths[i] =
            (tensor == GRAD_POSITIONS ? to_position : interpolate)(args, tensor, indices[i]);
    return true;
}

static double interpolation_cost(const args_t *args, int tensor)
{
    (void)tensor;
    return (2 * args->exp2_ulps + 1) * (args->hash == KP_HASH_RNG ? 200 : 60) << args->dims;
}

static double position_cost(const args_t *args, int tensor)
{
    return 2 * args->levels * interpolation_cost(args, tensor);
}

/* The pass over the points costs the same however few elements are asked for. */
static double table_cost(const args_t *args, int tensor)
{
    return interpolation_cost(args, tensor) * (double)args->n * args->levels /
           (double)(args->entries * args->features);
}

static double second_order_cost(const args_t *args, int tensor)
{
    return 2 * (tensor == GRAD_TABLE       ? table_cost
                : tensor == GRAD_POSITIONS ? position_cost
                                           : interpolation_cost)(args, tensor);
}

/* The scales count every rounding of one order of evaluation. K = 4 leaves room for the others:
 * nested interpolations, differences of corners, and sums in any order. */
#define K 4

KP_REFERENCE(hashgrid_forward, .k = K, .element = interpolate, .cost = interpolation_cost);
KP_REFERENCE(hashgrid_backward, .k = K, .elements = to_table, .cost = table_cost);
KP_REFERENCE(hashgrid_backward_input, .k = K, .element = to_position, .cost = position_cost);
KP_REFERENCE(hashgrid_double_backward, .k = K, .elements = second_order, .cost = second_order_cost);
