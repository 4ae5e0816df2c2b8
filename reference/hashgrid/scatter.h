/* The true gradient of chosen table elements, by one pass over the points for each level. Both
 * encodings use it. */
#ifndef REFERENCE_HASHGRID_SCATTER_H
#define REFERENCE_HASHGRID_SCATTER_H

#include "kernels/hashgrid/encoding.h"
#include "kernproof/truth.h"

#include <stdlib.h>

/* The points are taken in rounds. Threads list the terms of a stretch of points each, and then add
 * up a range of the elements each. So every sum is in the points' order, on any machine. */
enum { KP_SCATTER_STRETCHES = 16, KP_SCATTER_STRETCH = 4096, KP_SCATTER_RANGES = 16 };

typedef struct {
    int32_t *elements; /* positions in `indices` */
    kp_truth *terms;
    size_t count, room;
    bool short_of_memory;
} kp_term_list;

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
    const uint8_t *wanted; /* a bit for each that is not 0: unlike `places`, it stays in cache */
    int32_t range;         /* the elements of each list */
    kp_term_list lists[KP_SCATTER_RANGES];
    double anywhere[KP_ENCODING_MAX_FEATURES]; /* slack from terms whose entry is not known */
} kp_scatter;

static inline bool kp_scatter_wants(const kp_scatter *scatter, uint32_t entry)
{
    return scatter->wanted[entry / 8] >> entry % 8 & 1;
}

static inline void kp_term_list_add(kp_term_list *list, int32_t element, kp_truth term)
{
    if (list->count == list->room) {
        const size_t room = 2 * list->room + 256;
        int32_t *elements = realloc(list->elements, room * sizeof *elements);
        kp_truth *terms = realloc(list->terms, room * sizeof *terms);
        list->elements = elements ? elements : list->elements;
        list->terms = terms ? terms : list->terms;
        if (!elements || !terms) {
            list->short_of_memory = true;
            return;
        }
        list->room = room;
    }
    list->elements[list->count] = element;
    list->terms[list->count++] = term;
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
        kp_term_list_add(&scatter->lists[(int32_t)i / scatter->range], (int32_t)i, term);
    }
}

static inline void kp_scatter_list(kp_scatter *stretch, int64_t first)
{
    kp_scatter own = *stretch; /* off its neighbours' cache lines */
    for (int r = 0; r < KP_SCATTER_RANGES; r++)
        own.lists[r].count = 0;
    for (int64_t i = first; i < first + KP_SCATTER_STRETCH && i < own.points; i++)
        own.visit(&own, i);
    *stretch = own;
}

static inline void kp_scatter_sum(const kp_scatter *stretches, int range, kp_sum *sums)
{
    for (int s = 0; s < KP_SCATTER_STRETCHES; s++) {
        const kp_term_list *list = &stretches[s].lists[range];
        for (size_t i = 0; i < list->count; i++)
            kp_sum_add(&sums[list->elements[i]], list->terms[i]);
    }
}

static inline bool kp_scatter_points(const kp_scatter *whole, kp_sum *sums, kp_truth *truths)
{
    kp_scatter stretches[KP_SCATTER_STRETCHES];
    for (int s = 0; s < KP_SCATTER_STRETCHES; s++)
        stretches[s] = *whole;
    const int64_t round = (int64_t)KP_SCATTER_STRETCHES * KP_SCATTER_STRETCH;
#pragma omp parallel if (whole->points >= round)
    for (int64_t first = 0; first < whole->points; first += round) {
#pragma omp for
        for (int64_t s = 0; s < KP_SCATTER_STRETCHES; s++)
            kp_scatter_list(&stretches[s], first + s * KP_SCATTER_STRETCH);
#pragma omp for
        for (int r = 0; r < KP_SCATTER_RANGES; r++)
            kp_scatter_sum(stretches, r, sums);
    }

    bool ok = true;
    double anywhere[KP_ENCODING_MAX_FEATURES] = {0};
    for (kp_scatter *stretch = stretches; stretch < stretches + KP_SCATTER_STRETCHES; stretch++) {
        for (int32_t f = 0; f < whole->features; f++)
            anywhere[f] += stretch->anywhere[f];
        for (int r = 0; r < KP_SCATTER_RANGES; r++) {
            ok = ok && !stretch->lists[r].short_of_memory;
            free(stretch->lists[r].elements);
            free(stretch->lists[r].terms);
        }
    }
    for (int64_t i = 0; i < whole->count; i++) {
        truths[i] = kp_sum_total(&sums[i]);
        truths[i].slack += anywhere[whole->indices[i] % whole->features];
    }
    return ok;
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

    int32_t *places = calloc((size_t)scatter.size, sizeof *places);
    uint8_t *wanted = calloc((size_t)scatter.size / 8 + 1, 1);
    kp_sum *sums = calloc((size_t)count, sizeof *sums);
    bool ok = places && wanted && sums;
    if (ok) {
        for (int64_t i = count; i-- > 0;) {
            const int64_t entry = indices[i] / scatter.features - scatter.offset;
            places[entry] = (int32_t)i + 1;
            wanted[entry / 8] |= (uint8_t)(1 << entry % 8);
        }
        scatter.wanted = wanted;
        scatter.indices = indices;
        scatter.count = count;
        scatter.range = (int32_t)((count + KP_SCATTER_RANGES - 1) / KP_SCATTER_RANGES);
        scatter.places = places;
        ok = kp_scatter_points(&scatter, sums, truths);
    }
    free(places);
    free(wanted);
    free(sums);
    return ok;
}

#endif
