/* The references against closed forms, each other's adjoints and finite differences. */
#include "harness/catalog/catalog.h"
#include "kernels/grid/prepare.h"
#include "kernels/grid/sizes.h"
#include "kernels/grid/workloads.h"
#include "tests/support/test.h"

#include <stdlib.h>

enum { TASKS = 6, MAX_PAIRS = 1000, MAX_POINTS = 40 * 41 * 42 };

static kp_catalog catalog;
static kp_grid_args args;
static kp_grid_cell cell;
static kp_grid_task tasks[TASKS];
static int64_t offsets[TASKS + 1], cxyz_offsets[TASKS + 1];
static double pab[MAX_PAIRS], moments[MAX_PAIRS], potential[MAX_POINTS], out[MAX_POINTS];

static void prepare(void)
{
    for (int t = 0; t < args.n; t++) {
        offsets[t + 1] = offsets[t] + kp_grid_pairs(&tasks[t]);
        cxyz_offsets[t + 1] = cxyz_offsets[t] + kp_grid_triples(kp_grid_degree(&args, &tasks[t]));
    }
    assert_null(kp_grid_prepare(&args));
}

static void generate(kp_grid_args settings)
{
    args = settings;
    args.orthorhombic = 1;
    cell = kp_grid_generate_cell(&args);
    for (int t = 0; t < args.n; t++)
        tasks[t] = kp_grid_generate_task(&args, t, 5);
    for (int i = 0; i < MAX_POINTS; i++)
        potential[i] = kp_uniform(1, i, -1, 1);
    for (int i = 0; i < MAX_PAIRS; i++) {
        pab[i] = kp_uniform(2, i, -1, 1);
        moments[i] = kp_uniform(3, i, -1, 1);
    }
    args.tasks = tasks;
    args.offsets = offsets;
    args.cxyz_offsets = cxyz_offsets;
    args.cell = &cell;
    args.pab = args.cab = pab;
    args.cxyz = moments;
    args.grid = potential;
    prepare();
}

/* Fills `out`. */
static void evaluate(const char *name, const char *tensor, int64_t count)
{
    const kp_op *op = kp_find_op(&catalog, name, NULL);
    int64_t *indices = kp_alloc((size_t)count, sizeof *indices);
    kp_truth *truths = kp_alloc((size_t)count, sizeof *truths);
    for (int64_t i = 0; i < count; i++)
        indices[i] = i;
    assert_true(
        op->reference.elements(&args, kp_find_tensor(op, tensor, NULL), indices, count, truths));
    for (int64_t i = 0; i < count; i++)
        out[i] = truths[i].value;
    free(indices);
    free(truths);
}

static double dot_out(const double *other, int64_t from, int64_t to)
{
    long double sum = 0;
    for (int64_t i = from; i < to; i++)
        sum += other[i] * out[i];
    return (double)sum;
}

/* The sum of rscale pab . out over the tasks. */
static double weighted_pairs(void)
{
    double sum = 0;
    for (int t = 0; t < args.n; t++)
        sum += tasks[t].rscale * dot_out(pab, offsets[t], offsets[t + 1]);
    return sum;
}

static void assert_close(double got, double wanted, double relative)
{
    assert_true(wanted != 0);
    assert_near(got, wanted, relative * fabs(wanted));
}

TEST(collocate_and_integrate_are_adjoint)
{
    for (kp_grid_lattice lattice = KP_GRID_CUBIC; lattice <= KP_GRID_SKEW_PATCH; lattice++)
        for (int func = 100; func <= 200; func += 100) {
            generate((kp_grid_args){.n = TASKS,
                                    .func = func,
                                    .workload = KP_GRID_MIXED,
                                    .lattice = lattice,
                                    .points = 7,
                                    .la = 2,
                                    .lb = 2});
            evaluate("collocate", "grid", kp_grid_size(&args.frame));
            const double on_grid = dot_out(potential, 0, kp_grid_size(&args.frame));
            evaluate("integrate", "hab", args.totals.pairs);
            assert_close(weighted_pairs(), on_grid, 1e-12);
        }
}

TEST(the_transforms_are_adjoint)
{
    for (int func = 100; func <= 200; func += 100) {
        generate((kp_grid_args){
            .n = TASKS, .func = func, .workload = KP_GRID_MIXED, .points = 7, .la = 3, .lb = 2});
        evaluate("cab_to_cxyz", "cxyz", args.totals.coefficients);
        const double by_powers = dot_out(moments, 0, args.totals.coefficients);
        evaluate("cxyz_to_cab", "cab", args.totals.pairs);
        assert_close(weighted_pairs(), by_powers, 1e-12);
    }
}

/* The polynomial of the one reference, times the Gaussian, is the other's value at a point. */
TEST(the_polynomial_gives_the_density)
{
    for (int func = 100; func <= 200; func += 100) {
        generate((kp_grid_args){
            .n = 1, .func = func, .workload = KP_GRID_MIXED, .points = 20, .la = 3, .lb = 2});
        kp_grid_task *task = &tasks[0];
        task->la_min = task->lb_min = 1;
        const double p = task->zeta + task->zetb;
        const double d[3] = {0.05, -0.11, 0.08};
        for (int c = 0; c < 3; c++)
            task->ra[c] = -d[c] - task->zetb / p * task->rab[c];
        evaluate("cab_to_cxyz", "cxyz", args.totals.coefficients);
        double sum = 0;
        for (int l = 0, i = 0; l <= args.totals.degree; l++)
            for (int x = l; x >= 0; x--)
                for (int y = l - x; y >= 0; y--)
                    sum += out[i++] * pow(d[0], x) * pow(d[1], y) * pow(d[2], l - x - y);
        evaluate("collocate", "grid", 1);
        assert_close(out[0], sum * exp(-p * (d[0] * d[0] + d[1] * d[1] + d[2] * d[2])), 1e-12);
    }
}

/* Against a potential of 1, a well-resolved pair gives its overlap or its kinetic energy. */
TEST(integrals_match_closed_forms)
{
    for (kp_grid_lattice lattice = KP_GRID_BOX; lattice <= KP_GRID_ROTATED; lattice++) {
        generate((kp_grid_args){.func = 100, .lattice = lattice, .points = 9});
        double(*h)[3] = cell.dh;
        const double volume = h[0][0] * (h[1][1] * h[2][2] - h[1][2] * h[2][1]) -
                              h[0][1] * (h[1][0] * h[2][2] - h[1][2] * h[2][0]) +
                              h[0][2] * (h[1][0] * h[2][1] - h[1][1] * h[2][0]);
        for (int i = 0; i < MAX_POINTS; i++)
            potential[i] = volume;
        tasks[0] = (kp_grid_task){{0.3, -7.1, 2.2}, {0.4, 0.2, -0.4}, 1, 3, 1, 3.1, .la_max = 1};
        const double reduced = 0.75;
        const double overlap = pow(M_PI / 4, 1.5) * exp(-reduced * 0.36);
        args.n = 1;
        prepare();
        evaluate("integrate", "hab", 4);
        assert_close(out[0], overlap, 1e-12);
        for (int c = 0; c < 3; c++)
            assert_close(out[1 + c], 0.75 * tasks[0].rab[c] * overlap, 1e-12);
        args.func = 200;
        prepare();
        evaluate("integrate", "hab", 1);
        assert_close(out[0], reduced * (3 - 2 * reduced * 0.36) * overlap, 1e-12);
    }
}

/* With R = 2 steps, the folded offsets are the 11 triples with squares that sum to at most 4, each
 * in 8 octants. The ball of 2.1 steps about a grid point holds 33 points, on a turned cube too. */
TEST(point_sets_have_the_right_size)
{
    const struct {
        kp_grid_lattice lattice;
        double radius, points;
    } sets[] = {{KP_GRID_CUBIC, 0.3, 88}, {KP_GRID_ROTATED, 0.42, 33}, {KP_GRID_CUBIC, 0.099, 0}};
    for (size_t i = 0; i < KP_COUNT(sets); i++) {
        generate((kp_grid_args){.func = 100, .lattice = sets[i].lattice, .points = 1});
        tasks[0] = (kp_grid_task){.zeta = 1e-15, .rscale = 1, .radius = sets[i].radius};
        pab[0] = 1;
        args.n = 1;
        prepare();
        evaluate("collocate", "grid", 1);
        assert_near(out[0], sets[i].points, 1e-12);
    }
}

/* pab . hab, with A and B moved along an axis. With `lever` an axis too, the potential is weighted
 * by that coordinate of r - `from`, which must not wrap. */
static double energy(int axis, double move_a, double move_b, int lever, const double from[3])
{
    static double weighted[MAX_POINTS];
    const int32_t *n = args.frame.points;
    for (int i = 0; i < kp_grid_size(&args.frame); i++) {
        const int q[3] = {i % n[0], i / n[0] % n[1], i / n[0] / n[1]};
        weighted[i] = potential[i];
        if (lever >= 0)
            weighted[i] *= q[0] * cell.dh[0][lever] + q[1] * cell.dh[1][lever] +
                           q[2] * cell.dh[2][lever] - from[lever];
    }
    const kp_grid_task before = tasks[0];
    tasks[0].ra[axis] += move_a;
    tasks[0].rab[axis] += move_b - move_a;
    args.grid = weighted;
    evaluate("integrate", "hab", args.totals.pairs);
    args.grid = potential;
    tasks[0] = before;
    return dot_out(pab, 0, args.totals.pairs);
}

static double slope(int side, int axis, int lever)
{
    const double step = 1e-6;
    double centre[3];
    for (int c = 0; c < 3; c++)
        centre[c] = tasks[0].ra[c] + side * tasks[0].rab[c];
    return (energy(axis, !side * step, side * step, lever, centre) -
            energy(axis, !side * -step, side * -step, lever, centre)) /
           (2 * step);
}

TEST(forces_and_virial_match_finite_differences)
{
    for (int func = 100; func <= 200; func += 100) {
        generate((kp_grid_args){.func = func,
                                .with_forces = 1,
                                .points = 14,
                                .lattice = func == 100 ? KP_GRID_TRICLINIC : KP_GRID_BOX});
        tasks[0] = (kp_grid_task){{1.13, 1.07, 1.51}, {0.21, -0.13, 0.3}, 2.1,        1.3, 7, 0.61,
                                  .la_max = 2,        .la_min = 1,        .lb_max = 1};
        args.n = 1;
        prepare();
        for (int k = 0; k < 6; k++) {
            const double wanted = slope(k / 3, k % 3, -1);
            evaluate("integrate", "forces", 6);
            assert_close(out[k], wanted, 1e-7);
        }
        for (int k = 0; k < 9; k++) {
            const double wanted = slope(0, k % 3, k / 3) + slope(1, k % 3, k / 3);
            evaluate("integrate", "virial", 9);
            assert_close(out[k], wanted, 1e-7);
        }
    }
}

TEST(bad_batches_are_refused_by_row)
{
    generate((kp_grid_args){.n = TASKS, .func = 100, .points = 9});
    offsets[3]++;
    assert_contains(kp_grid_prepare(&args), "in row 3 of offsets");
    tasks[2].radius = NAN;
    assert_contains(kp_grid_prepare(&args), "in row 2 of tasks, radius must be");
    cell.npts_global[1] = 0;
    assert_contains(kp_grid_prepare(&args), "in cell, npts_global must be");
    args.func = 150;
    assert_contains(kp_grid_prepare(&args), "func must be 100 or 200");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collocate_and_integrate_are_adjoint),
        cmocka_unit_test(the_transforms_are_adjoint),
        cmocka_unit_test(the_polynomial_gives_the_density),
        cmocka_unit_test(integrals_match_closed_forms),
        cmocka_unit_test(point_sets_have_the_right_size),
        cmocka_unit_test(forces_and_virial_match_finite_differences),
        cmocka_unit_test(bad_batches_are_refused_by_row),
    };
    kp_error error = {0};
    if (!kp_catalog_open(&catalog, &(kp_strings){0}, &error))
        return 1;
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    kp_catalog_free(&catalog);
    return failed;
}
