#include "reference/permuto/simplex.h"

#include "kernproof/storage.h"

enum { MOST_COORDINATES = KP_PERMUTO_MAX_DIMS + 1, MOST_DOUBTFUL = 10 };

/* A lattice point v, and r = (e - v) / (dims + 1). */
typedef struct {
    int32_t dims;
    int64_t key[MOST_COORDINATES];
    double rest[MOST_COORDINATES];
} vertex;

/* The most that rounding to fp32 moves a number of about this size. */
static double half_ulp(double value)
{
    const double size = fabs(value) * (1 + 0x1p-20);
    return (double)kp_float_from_bits(kp_float_bits((float)size) & 0x7F800000U) * 0x1p-24;
}

/* A kernel rounds the sum and then the product, or else multiplies out. */
static double scaling_error(double x, double shift, double scale)
{
    return half_ulp((x + shift) * scale) +
           fmax(half_ulp(x + shift) * scale, half_ulp(x * scale) + half_ulp(shift * scale));
}

/* What finding the nearest lattice point adds to a coordinate's error. The quotient by `span` is
 * rounded twice unless that is a power of two, and fp32 lacks some multiples past 2^24. */
static double search_error(double coordinate, int32_t span)
{
    return (span & (span - 1) ? 0x1p-23 * fabs(coordinate) : 0) +
           (fabs(coordinate) + 2 * span >= 0x1p24 ? 2 * half_ulp(fabs(coordinate) + 2 * span) : 0);
}

/* The greatest error of a difference of two coordinates, i < j. Each has its `own`; that of a
 * scaled coordinate reaches both, and cancels where both add it. */
static double difference_error(int32_t dims, const double *own, const double *scaled)
{
    double worst = 0;
    double lower = own[0]; /* over i: its own part, and that of the axes up to j's */
    for (int32_t j = 1; j <= dims; j++) {
        worst = fmax(worst, lower + (j + 1) * scaled[j - 1] + own[j]);
        lower = fmax(lower + scaled[j - 1], j * scaled[j - 1] + own[j]);
    }
    return worst;
}

/* Returns the most by which fp32 arithmetic can move a weight. */
static double elevate(const kp_permuto_args *args, int32_t level, int64_t point, double *elevated)
{
    const int32_t span = args->dims + 1;
    double own[MOST_COORDINATES] = {0};
    double scaled_errors[MOST_COORDINATES] = {0};
    double sum = 0;
    double sum_error = 0; /* of its additions, in any order */
    double magnitudes = 0;
    double greatest = 0;
    for (int32_t d = args->dims - 1; d >= 0; d--) {
        const double x = (double)args->positions[point * args->dims + d];
        const double shift = (double)args->shifts[level * args->dims + d];
        const double scale = (double)args->scales[level * args->dims + d];
        const double scaled = (x + shift) * scale;
        greatest = fmax(greatest, magnitudes + (d + 1) * fabs(scaled));
        if (!isfinite(scaled) || greatest >= 0x1p29)
            return HUGE_VAL;
        scaled_errors[d] = scaling_error(x, shift, scale);
        elevated[d + 1] = sum - (d + 1) * scaled;
        own[d + 1] = sum_error + (d & (d + 1) ? half_ulp((d + 1) * scaled) : 0) +
                     (magnitudes > 0 ? half_ulp(elevated[d + 1]) : 0) +
                     search_error(elevated[d + 1], span);
        sum_error += magnitudes > 0 ? half_ulp(magnitudes + fabs(scaled)) : 0;
        sum += scaled;
        magnitudes += fabs(scaled);
    }
    elevated[0] = sum;
    own[0] = sum_error + search_error(sum, span);
    /* A weight is a difference of two coordinates over dims + 1, after a few more roundings. */
    return difference_error(args->dims, own, scaled_errors) / span + 4 * 0x1p-24;
}

static kp_true_vertex describe(const vertex *v, int32_t log2_size)
{
    kp_true_vertex found = {0};
    uint32_t hash = 0;
    for (int32_t j = 0; j <= v->dims; j++) {
        found.highest = v->rest[j] > v->rest[found.highest] ? j : found.highest;
        found.lowest = v->rest[j] <= v->rest[found.lowest] ? j : found.lowest;
        if (j < v->dims)
            hash = (hash + (uint32_t)v->key[j]) * KP_HASH_BASE;
    }
    found.entry = hash % (1U << log2_size);
    found.weight = 1 - (v->rest[found.highest] - v->rest[found.lowest]);
    return found;
}

/* Moves one coordinate by whole multiples of dims + 1. */
static void move(vertex *v, int32_t j, int64_t steps)
{
    v->key[j] += steps * (v->dims + 1);
    v->rest[j] -= (double)steps;
}

/* The simplex's vertex of remainder 0: round down, then raise the greatest rests until the
 * coordinates sum to zero. */
static void first_vertex(vertex *v, int32_t dims, const double *elevated)
{
    v->dims = dims;
    int64_t missing = 0;
    for (int32_t j = 0; j <= dims; j++) {
        v->key[j] = 0;
        v->rest[j] = elevated[j] / (dims + 1);
        const int64_t whole = (int64_t)floor(v->rest[j]);
        move(v, j, whole);
        missing -= whole;
    }
    for (; missing > 0; missing--)
        move(v, describe(v, 0).highest, 1);
}

static void next_vertex(vertex *v, int32_t lowest)
{
    for (int32_t j = 0; j <= v->dims; j++) {
        v->key[j] += 1;
        v->rest[j] -= 1.0 / (v->dims + 1);
    }
    move(v, lowest, -1);
}

/* The other vertices of this remainder whose tents reach within `doubt` of the point. Each raises
 * some of the greatest rests' coordinates, and lowers as many of the least's. */
static bool add_neighbours(kp_true_simplex *simplex, const vertex *v, const kp_true_vertex *own,
                           int32_t log2_size)
{
    int32_t doubtful[MOST_COORDINATES];
    int32_t steps[MOST_COORDINATES];
    int32_t count = 0;
    for (int32_t j = 0; j <= v->dims; j++) {
        doubtful[count] = j;
        steps[count] = (v->rest[j] - v->rest[own->lowest] >= 1 - simplex->doubt) -
                       (v->rest[own->highest] - v->rest[j] >= 1 - simplex->doubt);
        count += steps[count] != 0;
    }
    for (uint32_t chosen = 1; count <= MOST_DOUBTFUL && chosen < 1U << count; chosen++) {
        int32_t balance = 0;
        for (int32_t i = 0; i < count; i++)
            balance += chosen >> i & 1 ? steps[i] : 0;
        if (balance != 0)
            continue;
        vertex other = *v;
        for (int32_t i = 0; i < count; i++)
            move(&other, doubtful[i], chosen >> i & 1 ? steps[i] : 0);
        kp_true_vertex neighbour = describe(&other, log2_size);
        if (neighbour.weight < -simplex->doubt)
            continue;
        if (simplex->count == KP_MOST_VERTICES)
            return false;
        neighbour.weight = 0;
        simplex->vertices[simplex->count++] = neighbour;
    }
    return count <= MOST_DOUBTFUL;
}

void kp_true_simplex_of(kp_true_simplex *simplex, const kp_permuto_args *args, int32_t level,
                        int64_t point)
{
    simplex->doubt = elevate(args, level, point, simplex->elevated);
    simplex->lost = simplex->doubt >= 0.5;
    simplex->count = 0;
    if (simplex->doubt == HUGE_VAL)
        return;
    simplex->count = args->dims + 1;
    vertex v;
    first_vertex(&v, args->dims, simplex->elevated);
    for (int32_t k = 0; k <= args->dims; k++) {
        const kp_true_vertex *own = &simplex->vertices[k];
        simplex->vertices[k] = describe(&v, args->log2_size);
        if (!simplex->lost && own->weight <= simplex->doubt)
            simplex->lost = !add_neighbours(simplex, &v, own, args->log2_size);
        next_vertex(&v, own->lowest);
    }
}
