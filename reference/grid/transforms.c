/* cab_to_cxyz and cxyz_to_cab by the binomial theorem, one coefficient of one pair at a time. */
#include "kernproof/reference.h"
#include "reference/grid/blocks.h"

#include <stdlib.h>

enum { POWERS = KP_GRID_MAX_MOMENTUM + 2, MAX_DEGREE = 2 * KP_GRID_MAX_MOMENTUM + 2 };

typedef struct {
    int of[3];
} triple;

typedef struct {
    const kp_grid_task *task;
    bool tau;
    kp_truth prefactor;
    /* [c][i][j][k]: the coefficient of d^k in (d + P - A)^i (d + P - B)^j along axis c */
    kp_truth along[3][POWERS][POWERS][MAX_DEGREE + 1];
} expansion;

static triple triple_at(int position)
{
    int degree = 0;
    while (kp_nc(degree) <= position)
        degree++;
    int z = position - kp_nc(degree - 1);
    int rest = 0;
    for (; z > rest; rest++)
        z -= rest + 1;
    return (triple){{degree - rest, rest - z, z}};
}

/* The coefficient of d^k in (d + shift)^i. */
static kp_truth binomial_term(kp_truth shift, int i, int k)
{
    double choices = 1;
    for (int m = 1; m <= k; m++)
        choices = choices * (i - k + m) / m;
    kp_truth term = kp_exact(choices);
    for (int m = k; m < i; m++)
        term = kp_mul(term, shift);
    return term;
}

static void expand_axis(expansion *x, int c)
{
    const kp_grid_task *task = x->task;
    const double p = task->zeta + task->zetb;
    /* A kernel may take P - A as a difference of coordinates. */
    const double size = task->rab[c] == 0 ? 0 : fabs(task->ra[c]) + fabs(task->rab[c]);
    const kp_truth from_a = kp_bounded(task->zetb / p * task->rab[c], size, 0);
    const kp_truth from_b = kp_bounded(-task->zeta / p * task->rab[c], size, 0);
    for (int i = 0; i <= (int)task->la_max + x->tau; i++)
        for (int j = 0; j <= (int)task->lb_max + x->tau; j++)
            for (int k = 0; k <= i + j; k++) {
                kp_sum sum = kp_sum_start();
                for (int u = k > j ? k - j : 0; u <= i && u <= k; u++)
                    kp_sum_add(
                        &sum, kp_mul(binomial_term(from_a, i, u), binomial_term(from_b, j, k - u)));
                x->along[c][i][j][k] = kp_sum_total(&sum);
            }
}

static expansion *expand(const kp_grid_args *args, const kp_grid_task *task)
{
    expansion *x = malloc(sizeof *x);
    if (!x)
        return NULL;
    x->task = task;
    x->tau = args->func == KP_GRID_TAU;
    double distance2 = 0;
    for (int c = 0; c < 3; c++) {
        expand_axis(x, c);
        distance2 += task->rab[c] * task->rab[c];
    }
    const double exponent = -task->zeta * task->zetb / (task->zeta + task->zetb) * distance2;
    x->prefactor = kp_exp(kp_rounded(exponent));
    x->prefactor.slack = 0x1p-1000; /* for an underflow on the way */
    return x;
}

static void add_product(kp_sum *sum, const expansion *x, triple a, triple b, triple k,
                        double weight)
{
    for (int c = 0; c < 3; c++)
        if (a.of[c] < 0 || b.of[c] < 0 || k.of[c] > a.of[c] + b.of[c])
            return;
    kp_truth term = kp_mul(x->prefactor, kp_rounded(weight));
    for (int c = 0; c < 3; c++)
        term = kp_mul(term, x->along[c][a.of[c]][b.of[c]][k.of[c]]);
    kp_sum_add(sum, term);
}

/* Adds `weight` times the coefficient of d^k in F_ab. */
static void add_pair(kp_sum *sum, const expansion *x, triple a, triple b, triple k, double weight)
{
    if (!x->tau) {
        add_product(sum, x, a, b, k, weight);
        return;
    }
    for (int c = 0; c < 3; c++)
        for (int step_a = -1; step_a <= 1; step_a += 2)
            for (int step_b = -1; step_b <= 1; step_b += 2) {
                const double by_a = step_a < 0 ? a.of[c] : -2 * x->task->zeta;
                const double by_b = step_b < 0 ? b.of[c] : -2 * x->task->zetb;
                triple moved_a = a;
                triple moved_b = b;
                moved_a.of[c] += step_a;
                moved_b.of[c] += step_b;
                add_product(sum, x, moved_a, moved_b, k, weight * by_a * by_b / 2);
            }
}

/* The triple after this one. */
static triple next(triple t)
{
    if (t.of[1] > 0)
        return (triple){{t.of[0], t.of[1] - 1, t.of[2] + 1}};
    return t.of[0] > 0 ? (triple){{t.of[0] - 1, t.of[2] + 1, 0}} : (triple){{t.of[2] + 1, 0, 0}};
}

static kp_truth coefficient(const expansion *x, const double *cab, triple k)
{
    const kp_grid_task *task = x->task;
    const int columns = kp_nc((int)task->la_max);
    const int first_column = kp_nc((int)task->la_min - 1);
    kp_sum sum = kp_sum_start();
    for (int row = kp_nc((int)task->lb_min - 1); row < kp_nc((int)task->lb_max); row++) {
        const triple b = triple_at(row);
        triple a = triple_at(first_column);
        for (int column = first_column; column < columns; column++, a = next(a))
            add_pair(&sum, x, a, b, k, task->rscale * cab[row * columns + column]);
    }
    return kp_sum_total(&sum);
}

static kp_truth integral(const expansion *x, const double *cxyz, int position)
{
    const kp_grid_task *task = x->task;
    const int columns = kp_nc((int)task->la_max);
    const triple a = triple_at(position % columns);
    const triple b = triple_at(position / columns);
    const int degree_a = a.of[0] + a.of[1] + a.of[2];
    const int degree_b = b.of[0] + b.of[1] + b.of[2];
    if (degree_a < task->la_min || degree_b < task->lb_min)
        return kp_exact(0);
    kp_sum sum = kp_sum_start();
    triple k = {{0, 0, 0}};
    for (int i = 0; i < kp_nc(degree_a + degree_b + 2 * x->tau); i++, k = next(k))
        add_pair(&sum, x, a, b, k, cxyz[i]);
    return kp_sum_total(&sum);
}

static bool task_to_cxyz(const kp_grid_args *args, int64_t t, const int64_t *indices, int64_t count,
                         kp_truth *truths)
{
    expansion *x = expand(args, &args->tasks[t]);
    if (!x)
        return false;
    for (int64_t i = 0; i < count; i++)
        truths[i] = coefficient(x, args->cab + args->offsets[t],
                                triple_at((int)(indices[i] - args->cxyz_offsets[t])));
    free(x);
    return true;
}

static bool task_to_cab(const kp_grid_args *args, int64_t t, const int64_t *indices, int64_t count,
                        kp_truth *truths)
{
    expansion *x = expand(args, &args->tasks[t]);
    if (!x)
        return false;
    for (int64_t i = 0; i < count; i++)
        truths[i] =
            integral(x, args->cxyz + args->cxyz_offsets[t], (int)(indices[i] - args->offsets[t]));
    free(x);
    return true;
}

static bool to_cxyz(const kp_grid_args *args, int tensor, const int64_t *indices, int64_t count,
                    kp_truth *truths)
{
    (void)tensor;
    return kp_grid_each_block(args, args->cxyz_offsets, task_to_cxyz, indices, count, truths);
}

static bool to_cab(const kp_grid_args *args, int tensor, const int64_t *indices, int64_t count,
                   kp_truth *truths)
{
    (void)tensor;
    return kp_grid_each_block(args, args->offsets, task_to_cab, indices, count, truths);
}

/* A task's expansion, and a sum over its pairs or its coefficients. */
static double cost(const kp_grid_args *args, int tensor)
{
    (void)tensor;
    const double terms = fmax(args->totals.active_pairs, (double)args->totals.coefficients);
    return 2000 + (args->func == KP_GRID_TAU ? 100 : 10) * terms / fmax(1, (double)args->n);
}

/* The scale counts each factor of a term as rounded once. The exponent of the prefactor takes eight
 * roundings in a kernel, and as many here. */
KP_REFERENCE(cab_to_cxyz, .k = 8, .elements = to_cxyz, .cost = cost);
KP_REFERENCE(cxyz_to_cab, .k = 8, .elements = to_cab, .cost = cost);
