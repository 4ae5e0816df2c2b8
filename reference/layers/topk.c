/* topk. Among tied values any index is right, so it judges the indices that the kernel chose. */
#include "reference/layers/rows.h"

#include <stdlib.h>

enum { VALUES = 1, INDICES };

typedef struct {
    double value;
    int32_t index;
} candidate;

static bool is_greater(double a, double b)
{
    return a > b || (isnan(a) && !isnan(b));
}

static bool is_tied(double a, double b)
{
    return !is_greater(a, b) && !is_greater(b, a);
}

static double x_at(const kp_topk_args *args, int64_t row, int64_t column)
{
    return kp_read(args->x, args->dtype, row * args->width + column);
}

/* The greatest first, and of tied ones the earliest. */
static void select_greatest(const kp_topk_args *args, int64_t row, candidate *best)
{
    for (int64_t column = 0; column < args->width; column++) {
        const candidate next = {x_at(args, row, column), (int32_t)column};
        int64_t place = column < args->k ? column : args->k;
        for (; place > 0 && is_greater(next.value, best[place - 1].value); place--)
            if (place < args->k)
                best[place] = best[place - 1];
        if (place < args->k)
            best[place] = next;
    }
}

/* What the kernel put in a place: by its index where that is in the row, and else by its value. */
static bool kernels_choice(const kp_topk_args *args, int64_t row, int64_t place, candidate *choice)
{
    const int64_t at = row * args->k + place;
    const bool indexed = args->indices && args->indices[at] >= 0 && args->indices[at] < args->width;
    if (indexed)
        *choice = (candidate){x_at(args, row, args->indices[at]), args->indices[at]};
    else if (args->values)
        *choice = (candidate){kp_read(args->values, args->dtype, at), -1};
    return indexed || args->values;
}

static void swap(candidate *a, candidate *b)
{
    const candidate first = *a;
    *a = *b;
    *b = first;
}

/* Changes `best` into the right answer that agrees with the kernel's in the most places. */
static void follow_kernel(const kp_topk_args *args, int64_t row, candidate *best, bool *agreed)
{
    for (int64_t place = 0; place < args->k; place++) {
        candidate choice = {0};
        if (!kernels_choice(args, row, place, &choice))
            return;
        int64_t holder = -1; /* of this index */
        int64_t tied = -1;   /* a place that is still open, and has this value */
        for (int64_t other = 0; other < args->k; other++) {
            holder = best[other].index == choice.index ? other : holder;
            if (!agreed[other] && is_tied(best[other].value, choice.value) && tied != place)
                tied = other;
        }
        const bool fits = args->sorted ? tied == place : tied >= 0;
        if (!fits || (holder >= 0 && agreed[holder]))
            continue;
        swap(&best[place], &best[holder >= 0 ? holder : tied]);
        best[place] =
            (candidate){choice.value, choice.index >= 0 ? choice.index : best[place].index};
        agreed[place] = true;
    }
}

static bool select_row(const void *arguments, int tensor, int64_t row, const int64_t *indices,
                       int64_t count, kp_truth *truths)
{
    const kp_topk_args *args = arguments;
    candidate *best = calloc((size_t)args->k, sizeof *best + sizeof(bool));
    if (!best)
        return false;
    select_greatest(args, row, best);
    follow_kernel(args, row, best, (bool *)(best + args->k));
    for (int64_t i = 0; i < count; i++) {
        const candidate *right = &best[indices[i] % args->k];
        truths[i] = tensor == VALUES ? kp_exact(right->value) : kp_integer((uint32_t)right->index);
    }
    free(best);
    return true;
}

static bool topk(const kp_topk_args *args, int tensor, const int64_t *indices, int64_t count,
                 kp_truth *truths)
{
    return kp_by_rows(select_row, args->k, args, tensor, indices, count, truths);
}

static double cost(const kp_topk_args *args, int tensor)
{
    (void)tensor;
    return kp_row_cost(args->n, args->k, 5 * (double)(args->width + args->k * args->k), 10);
}

KP_REFERENCE(topk, .k = 0, .elements = topk, .cost = cost, .reads_outputs = true);
