/* Each wanted grid point gathers from every image of itself in every task's set. */
#include "kernproof/reference.h"
#include "reference/grid/primitives.h"

#include <stdlib.h>

/* Wanted points that share a plane across axis 2 are summed together, up to this many. */
enum { RUN = 64 };

static void add_images(const kp_grid_args *args, const kp_point_set *set, const int64_t first[3],
                       kp_sum *sum)
{
    const int32_t *period = args->frame.period;
    const double *pab = args->pab + args->offsets[set->task - args->tasks];
    kp_sample sample;
    int64_t q[3];
    for (q[2] = first[2]; q[2] <= set->last[2]; q[2] += period[2])
        for (q[1] = first[1]; q[1] <= set->last[1]; q[1] += period[1])
            for (q[0] = first[0]; q[0] <= set->last[0]; q[0] += period[0])
                if (kp_sample_at(&sample, args, set, q))
                    kp_sum_add(sum, kp_sample_term(
                                        &sample, kp_sample_density(&sample, pab, KP_NO_DERIVATIVE),
                                        set->task->rscale));
}

static void sum_run(const kp_grid_args *args, const kp_point_set *sets, const int64_t *indices,
                    int64_t count, kp_truth *truths)
{
    const int32_t *points = args->frame.points;
    const int64_t plane = indices[0] / points[0] / points[1];
    int64_t places[RUN][2];
    kp_sum sums[RUN];
    for (int64_t i = 0; i < count; i++) {
        places[i][0] = indices[i] % points[0];
        places[i][1] = indices[i] / points[0] % points[1];
        sums[i] = kp_sum_start();
    }
    for (const kp_point_set *set = sets; set < sets + args->n; set++) {
        int64_t first[3] = {0, 0, kp_point_set_first_image(set, 2, plane)};
        for (int64_t i = 0; i < count && first[2] <= set->last[2]; i++) {
            first[0] = kp_point_set_first_image(set, 0, places[i][0]);
            first[1] = kp_point_set_first_image(set, 1, places[i][1]);
            if (first[0] <= set->last[0] && first[1] <= set->last[1])
                add_images(args, set, first, &sums[i]);
        }
    }
    for (int64_t i = 0; i < count; i++)
        truths[i] = kp_sum_total(&sums[i]);
}

static bool collocate(const kp_grid_args *args, int tensor, const int64_t *indices, int64_t count,
                      kp_truth *truths)
{
    (void)tensor;
    kp_point_set *sets = malloc((size_t)(args->n + 1) * sizeof *sets);
    if (!sets)
        return false;
#pragma omp parallel for
    for (int64_t t = 0; t < args->n; t++)
        sets[t] = kp_point_set_of(&args->frame, &args->tasks[t]);

    const int64_t plane = (int64_t)args->frame.points[0] * args->frame.points[1];
    /* The more tasks, the longer a point takes: short runs keep every thread busy. */
    const int64_t longest = args->n > 1000 ? RUN / 4 : RUN;
#pragma omp parallel for schedule(dynamic)
    for (int64_t from = 0; from < count; from += longest) {
        const int64_t to = from + longest < count ? from + longest : count;
        for (int64_t first = from, end = from; first < to; first = end) {
            while (end < to && indices[end] / plane == indices[first] / plane)
                end++;
            sum_run(args, sets, indices + first, end - first, truths + first);
        }
    }
    free(sets);
    return true;
}

static double cost(const kp_grid_args *args, int tensor)
{
    (void)tensor;
    const double *points = args->cell->npts_local;
    const double pairs = args->totals.active_pairs / fmax(1, (double)args->n);
    return 10 + 5 * (double)args->n +
           args->totals.images / (points[0] * points[1] * points[2]) *
               (200 + pairs * (args->func == KP_GRID_TAU ? 6 : 2));
}

KP_REFERENCE(collocate, .k = KP_GRID_K, .elements = collocate, .cost = cost);
