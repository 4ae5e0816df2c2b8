#include "reference/grid/primitives.h"

#include "reference/grid/blocks.h"

/* What an underflow on the way may lose, before the rest of the polynomial multiplies it. */
static const double UNDERFLOW = 0x1p-1000;

static int top_momentum(const kp_grid_task *task, int side)
{
    return (int)(side ? task->lb_max : task->la_max);
}

static int least_momentum(const kp_grid_task *task, int side)
{
    return (int)(side ? task->lb_min : task->la_min);
}

static kp_sized times(kp_sized a, kp_sized b)
{
    return (kp_sized){a.value * b.value, a.size * b.size};
}

/* The derivative of x^i exp(-z x^2) is (i x^(i-1) - 2 z x^(i+1)) exp(-z x^2). */
static void fill_factors(kp_sample *sample, int side, int c, int orders)
{
    const double twice = 2 * (side ? sample->task->zetb : sample->task->zeta);
    const int top = top_momentum(sample->task, side) + orders;
    kp_sized *lower = sample->factor[side][c][0];
    lower[0] = (kp_sized){1, 1};
    for (int i = 1; i <= top; i++)
        lower[i] = times(lower[i - 1], sample->from[side][c]);
    for (int order = 1; order <= orders; order++) {
        kp_sized *higher = sample->factor[side][c][order];
        for (int i = 0; i <= top - order; i++) {
            const kp_sized down = lower[i ? i - 1 : 0];
            higher[i] = (kp_sized){i * down.value - twice * lower[i + 1].value,
                                   i * down.size + twice * lower[i + 1].size};
        }
        lower = higher;
    }
}

static double shortest_step(const kp_grid_frame *frame)
{
    double least = HUGE_VAL;
    for (int e = 0; e < 3; e++) {
        const double *h = frame->dh[e];
        const double square = h[0] * h[0] + h[1] * h[1] + h[2] * h[2];
        least = square < least ? square : least;
    }
    return sqrt(least);
}

/* Where the Gaussian does not separate by axis, a kernel may carry it along a row by a recurrence.
 * That starts at the sphere's edge, and its error grows with the square of the steps taken. */
static double recurrence_error(const kp_point_set *set, double step)
{
    const double p = set->task->zeta + set->task->zetb;
    const double depth = fmin(p * set->task->radius * set->task->radius, KP_GRID_NEGLIGIBLE);
    const double steps = 2 * sqrt(depth / p) / step + 1;
    return set->frame->diagonal ? 0 : depth + steps * steps / 8;
}

bool kp_sample_at(kp_sample *sample, const kp_grid_args *args, const kp_point_set *set,
                  const int64_t q[3])
{
    const kp_point_place place = kp_point_set_place(set, q);
    if (place == KP_POINT_OUTSIDE)
        return false;
    const kp_grid_task *task = set->task;
    const double p = task->zeta + task->zetb;
    const double step = shortest_step(set->frame);
    sample->task = task;
    sample->tau = args->func == KP_GRID_TAU;
    const int orders = sample->tau + (args->with_forces != 0);
    const double degree = task->la_max + task->lb_max + 2 * orders;

    long double exponent = 0;
    double depth = 0; /* p |r - P|^2 */
    /* The exponent's error, if r - P is off by 1 and its parts by their size. */
    double by_shift = 0;
    double least_size = HUGE_VAL;
    for (int c = 0; c < 3; c++) {
        const long double from_a = kp_point_from_a(set, q, c);
        const long double from_b = from_a - (long double)task->rab[c];
        exponent +=
            (long double)task->zeta * from_a * from_a + (long double)task->zetb * from_b * from_b;
        const double d = (double)from_a - task->zetb / p * task->rab[c];
        depth += p * d * d;
        by_shift += 2 * p * fabs(d) * set->position;

        /* r - P as a sum of steps. The floor keeps the relative error of a power finite. */
        double size = step / 8;
        for (int e = 0; e < 3; e++)
            size += fabs(((double)q[e] - set->in_steps[e]) * set->frame->dh[e][c]);
        least_size = size < least_size ? size : least_size;
        sample->from[0][c] = (kp_sized){(double)from_a, size + fabs(task->zetb / p * task->rab[c])};
        sample->from[1][c] = (kp_sized){(double)from_b, size + fabs(task->zeta / p * task->rab[c])};
        for (int side = 0; side < 2; side++)
            fill_factors(sample, side, c, orders);
    }
    sample->gaussian = exp(-(double)exponent);
    sample->sensitivity = 2 + (double)exponent + by_shift + recurrence_error(set, step) +
                          degree * (1 + set->position / least_size);
    sample->optional = place == KP_POINT_ON_EDGE || depth > KP_GRID_NEGLIGIBLE - 1;
    return true;
}

/* One side's active primitives at their positions, differentiated along up to two axes (-1: none).
 */
static void fill_functions(const kp_sample *sample, int side, int axis, int other_axis,
                           kp_sized *functions)
{
    const kp_sized *along[3];
    for (int c = 0; c < 3; c++)
        along[c] = sample->factor[side][c][(c == axis) + (c == other_axis)];
    const int least = least_momentum(sample->task, side);
    int position = kp_nc(least - 1);
    for (int l = least; l <= top_momentum(sample->task, side); l++)
        for (int x = l; x >= 0; x--)
            for (int y = l - x; y >= 0; y--)
                functions[position++] = times(times(along[0][x], along[1][y]), along[2][l - x - y]);
}

/* F_ab is one product for func 100, and half the sum of three for func 200. */
typedef struct {
    int count;
    double weight;
    int first[2], end[2]; /* each side's active positions */
    kp_sized of[3][2][KP_MAX_FUNCTIONS];
} products;

static void fill_products(products *p, const kp_sample *sample, kp_derivative derivative)
{
    p->count = sample->tau ? 3 : 1;
    p->weight = sample->tau ? 0.5 : 1;
    for (int side = 0; side < 2; side++) {
        p->first[side] = kp_nc(least_momentum(sample->task, side) - 1);
        p->end[side] = kp_nc(top_momentum(sample->task, side));
        for (int i = 0; i < p->count; i++)
            fill_functions(sample, side, sample->tau ? i : -1,
                           side == derivative.side ? derivative.axis : -1, p->of[i][side]);
    }
}

void kp_sample_pairs(const kp_sample *sample, const int *positions, int count, kp_sized *pairs)
{
    products p;
    fill_products(&p, sample, KP_NO_DERIVATIVE);
    for (int k = 0; k < count; k++) {
        const int a = positions[k] % p.end[0];
        const int b = positions[k] / p.end[0];
        pairs[k] = (kp_sized){0, 0};
        for (int i = 0; i < p.count && a >= p.first[0] && b >= p.first[1]; i++) {
            const kp_sized product = times(p.of[i][0][a], p.of[i][1][b]);
            pairs[k].value += p.weight * product.value;
            pairs[k].size += p.weight * product.size;
        }
    }
}

kp_sized kp_sample_density(const kp_sample *sample, const double *pab, kp_derivative derivative)
{
    products p;
    fill_products(&p, sample, derivative);
    long double value = 0;
    double size = 0;
    for (int i = 0; i < p.count; i++)
        for (int b = p.first[1]; b < p.end[1]; b++) {
            long double row_value = 0;
            double row_size = 0;
            for (int a = p.first[0]; a < p.end[0]; a++) {
                const double weight = pab[b * p.end[0] + a];
                row_value += (long double)weight * (long double)p.of[i][0][a].value;
                row_size += fabs(weight) * p.of[i][0][a].size;
            }
            value += row_value * (long double)p.of[i][1][b].value;
            size += row_size * p.of[i][1][b].size;
        }
    return (kp_sized){p.weight * (double)value, p.weight * size};
}

kp_truth kp_sample_term(const kp_sample *sample, kp_sized polynomial, double weight)
{
    const double size = fabs(weight) * polynomial.size;
    const double dropped = sample->optional ? 2 * size * sample->gaussian : 0;
    return kp_bounded(weight * polynomial.value * sample->gaussian,
                      size * sample->gaussian * sample->sensitivity,
                      size > 0 ? dropped + UNDERFLOW * (1 + size) : 0);
}
