/* Each task's integrals, forces and virial, as sums over its points. */
#include "kernproof/reference.h"
#include "reference/grid/blocks.h"
#include "reference/grid/primitives.h"

#include <stdlib.h>

enum { HAB = 4, FORCES, VIRIAL };
enum { FORCE_COUNT = 6, VIRIAL_COUNT = 9 };

typedef void (*point_visitor)(const kp_sample *sample, double potential, void *closure);

static void visit_points(const kp_grid_args *args, int64_t t, point_visitor visit, void *closure)
{
    const kp_point_set set = kp_point_set_of(&args->frame, &args->tasks[t]);
    const int32_t *points = args->frame.points;
    kp_sample sample;
    int64_t q[3];
    for (q[2] = set.first[2]; q[2] <= set.last[2]; q[2]++)
        for (q[1] = set.first[1]; q[1] <= set.last[1]; q[1]++) {
            const int64_t j2 = kp_point_set_stored(&set, 2, q[2]);
            const int64_t j1 = kp_point_set_stored(&set, 1, q[1]);
            for (q[0] = set.first[0]; q[0] <= set.last[0] && j1 >= 0 && j2 >= 0; q[0]++) {
                const int64_t j0 = kp_point_set_stored(&set, 0, q[0]);
                if (j0 >= 0 && kp_sample_at(&sample, args, &set, q))
                    visit(&sample, args->grid[(j2 * points[1] + j1) * points[0] + j0], closure);
            }
        }
}

/* hab. */

typedef struct {
    int count;
    int *positions;
    kp_sized *pairs;
    kp_sum *sums;
} integrals;

static void add_to_integrals(const kp_sample *sample, double potential, void *closure)
{
    const integrals *wanted = closure;
    kp_sample_pairs(sample, wanted->positions, wanted->count, wanted->pairs);
    for (int k = 0; k < wanted->count; k++)
        if (wanted->pairs[k].size != 0)
            kp_sum_add(&wanted->sums[k], kp_sample_term(sample, wanted->pairs[k], potential));
}

static bool integrate_task(const kp_grid_args *args, int64_t t, const int64_t *indices,
                           int64_t count, kp_truth *truths)
{
    integrals wanted = {(int)count, malloc((size_t)count * sizeof(int)),
                        malloc((size_t)count * sizeof(kp_sized)),
                        malloc((size_t)count * sizeof(kp_sum))};
    const bool ok = wanted.positions && wanted.pairs && wanted.sums;
    if (ok) {
        for (int k = 0; k < count; k++) {
            wanted.positions[k] = (int)(indices[k] - args->offsets[t]);
            wanted.sums[k] = kp_sum_start();
        }
        visit_points(args, t, add_to_integrals, &wanted);
        for (int k = 0; k < count; k++)
            truths[k] = kp_sum_total(&wanted.sums[k]);
    }
    free(wanted.positions);
    free(wanted.pairs);
    free(wanted.sums);
    return ok;
}

/* Forces and the virial. Moving a centre is moving r the other way. */

typedef struct {
    const double *pab;
    kp_sum forces[FORCE_COUNT], virial[VIRIAL_COUNT];
} derivatives;

static void add_to_derivatives(const kp_sample *sample, double potential, void *closure)
{
    derivatives *sums = closure;
    for (int side = 0; side < 2; side++)
        for (int j = 0; j < 3; j++) {
            const kp_sized slope = kp_sample_density(sample, sums->pab, (kp_derivative){side, j});
            kp_sum_add(&sums->forces[3 * side + j], kp_sample_term(sample, slope, -potential));
            for (int i = 0; i < 3; i++) {
                const kp_sized arm = sample->from[side][i];
                const kp_sized moment = {arm.value * slope.value, arm.size * slope.size};
                kp_sum_add(&sums->virial[3 * i + j], kp_sample_term(sample, moment, -potential));
            }
        }
}

static derivatives differentiate_task(const kp_grid_args *args, int64_t t)
{
    derivatives sums = {.pab = args->pab + args->offsets[t]};
    visit_points(args, t, add_to_derivatives, &sums);
    return sums;
}

static bool forces(const kp_grid_args *args, const int64_t *indices, int64_t count,
                   kp_truth *truths)
{
#pragma omp parallel for schedule(dynamic)
    for (int64_t first = 0; first < count; first++) {
        const int64_t t = indices[first] / FORCE_COUNT;
        if (first > 0 && indices[first - 1] / FORCE_COUNT == t)
            continue;
        const derivatives sums = differentiate_task(args, t);
        for (int64_t i = first; i < count && indices[i] / FORCE_COUNT == t; i++)
            truths[i] = kp_sum_total(&sums.forces[indices[i] % FORCE_COUNT]);
    }
    return true;
}

static bool virial(const kp_grid_args *args, const int64_t *indices, int64_t count,
                   kp_truth *truths)
{
    kp_truth(*parts)[VIRIAL_COUNT] = malloc((size_t)(args->n + 1) * sizeof *parts);
    if (!parts)
        return false;
#pragma omp parallel for schedule(dynamic)
    for (int64_t t = 0; t < args->n; t++) {
        const derivatives sums = differentiate_task(args, t);
        for (int k = 0; k < VIRIAL_COUNT; k++)
            parts[t][k] = kp_sum_total(&sums.virial[k]);
    }
    for (int64_t i = 0; i < count; i++) {
        kp_sum sum = kp_sum_start();
        for (int64_t t = 0; t < args->n; t++)
            kp_sum_add(&sum, parts[t][indices[i]]);
        truths[i] = kp_sum_total(&sum);
    }
    free(parts);
    return true;
}

static bool integrate(const kp_grid_args *args, int tensor, const int64_t *indices, int64_t count,
                      kp_truth *truths)
{
    if (tensor == HAB)
        return kp_grid_each_block(args, args->offsets, integrate_task, indices, count, truths);
    return (tensor == FORCES ? forces : virial)(args, indices, count, truths);
}

/* In a sample, an element is mostly the only one wanted of its task. */
static double cost(const kp_grid_args *args, int tensor)
{
    const double tasks = fmax(1, (double)args->n);
    const double pairs = args->totals.active_pairs / tasks * (args->func == KP_GRID_TAU ? 3 : 1);
    const double points = 10 + args->totals.images / tasks;
    if (tensor != HAB)
        return points * (800 + 12 * pairs) * (tensor == VIRIAL ? tasks / VIRIAL_COUNT : 1);
    const double shared_by = args->n < 1000 ? fmax(1, (double)args->totals.pairs / tasks) : 1;
    return points * (15 + 300 / shared_by);
}

KP_REFERENCE(integrate, .k = KP_GRID_K, .elements = integrate, .cost = cost);
