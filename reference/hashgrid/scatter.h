/* The true gradient of chosen table elements, by one pass over the points for each level. Both
 * encodings use it. */
#ifndef REFERENCE_HASHGRID_SCATTER_H
#define REFERENCE_HASHGRID_SCATTER_H

#include "kernels/hashgrid/encoding.h"
#include "kernproof/truth.h"

#include <stdlib.h>

/* What a stretch of the points adds to the chosen elements of one level. */
typedef struct kp_scatter {
    const void *args;
    void (*visit)(struct kp_scatter *scatter, int64_t point); /* adds one point's terms */
    int64_t points;
    int32_t level, features;
    int64_t offset, size; /* the level's entries */

    const int64_t *indices;
    int64_t count;
    const int32_t *places; /* for each entry: 1 + where its elements start in `indices`, or 0 */
    kp_sum *sums;
    double anywhere[KP_ENCODING_MAX_FEATURES]; /* slack from terms whose entry is not known */
} kp_scatter;

static inline bool kp_scatter_wants(const kp_scatter *scatter, uint32_t entry)
{
    return scatter->places[entry] != 0;
}

/* Adds weight * gradient[feature] to a wanted entry. An atomic addition may flush each term. */
static inline void kp_scatter_add(kp_scatter *scatter, uint32_t entry, kp_truth weight,
                                  const double *gradient)
{
    const int64_t first = (scatter->offset + entry) * scatter->features;
    for (int64_t i = scatter->places[entry] - 1;
         i < scatter->count && scatter->indices[i] < first + scatter->features; i++) {
        kp_truth term = kp_mul(weight, kp_exact(gradient[scatter->indices[i] - first]));
        term.slack = weight.slack == HUGE_VAL ? HUGE_VAL : term.slack + 0x1p-126;
        kp_sum_add(&scatter->sums[i], term);
    }
}

/* Continues `sum` with the terms of `later`. */
static inline void kp_sum_join(kp_sum *sum, const kp_sum *later)
{
    sum->peak = fmax(sum->peak, fabs((double)sum->value) + later->peak);
    sum->value += later->value;
    sum->scale += later->scale;
    sum->drift += later->drift;
    sum->slack += later->slack;
    sum->terms += later->terms;
}

/* The stretches depend on the case alone, so that every machine finds the same bound. */
static inline void kp_scatter_stretches(const kp_scatter *whole, int64_t stretches,
                                        kp_truth *truths)
{
    double anywhere[KP_ENCODING_MAX_FEATURES] = {0};
#pragma omp parallel for ordered schedule(static, 1) if (stretches > 1)
    for (int64_t s = 0; s < stretches; s++) {
        kp_scatter part = *whole;
        part.sums += s * part.count;
        for (int64_t i = part.points * s / stretches; i < part.points * (s + 1) / stretches; i++)
            part.visit(&part, i);
#pragma omp ordered
        for (int32_t f = 0; f < part.features; f++)
            anywhere[f] += part.anywhere[f];
    }
    for (int64_t i = 0; i < whole->count; i++) {
        for (int64_t s = 1; s < stretches; s++)
            kp_sum_join(&whole->sums[i], &whole->sums[s * whole->count + i]);
        truths[i] = kp_sum_total(&whole->sums[i]);
        truths[i].slack += anywhere[whole->indices[i] % whole->features];
    }
}

/* Fills the truths of those of the rising `indices` that lie in the level which the first members
 * of `scatter` describe. Returns false if memory is short. */
static inline bool kp_scatter_level(kp_scatter scatter, const int64_t *indices, int64_t count,
                                    kp_truth *truths)
{
    for (; count > 0 && *indices < scatter.offset * scatter.features; count--)
        indices++, truths++;
    while (count > 0 && indices[count - 1] >= (scatter.offset + scatter.size) * scatter.features)
        count--;
    if (count == 0)
        return true;

    const int64_t stretches = scatter.points >= 1 << 16 ? 16 : 1;
    int32_t *places = calloc((size_t)scatter.size, sizeof *places);
    scatter.sums = calloc((size_t)(stretches * count), sizeof *scatter.sums);
    const bool ok = places && scatter.sums;
    if (ok) {
        for (int64_t i = count; i-- > 0;)
            places[indices[i] / scatter.features - scatter.offset] = (int32_t)i + 1;
        scatter.indices = indices;
        scatter.count = count;
        scatter.places = places;
        kp_scatter_stretches(&scatter, stretches, truths);
    }
    free(places);
    free(scatter.sums);
    return ok;
}

#endif
