/* The references against mathematics that shares none of their code, and how sharp they are. */
#include "kernels/hashgrid/hashgrid.h"
#include "tests/hashgrid/support.h"

enum { MOST = 1 << 17 };
static float positions[MOST], table[MOST], gradient[MOST], direction[MOST];

static const char *const SECOND = "hashgrid_double_backward";

typedef struct {
    kp_hashgrid_args first, second; /* without and with the direction */
    int64_t encoded, values, coordinates;
} scene;

static scene scene_of(kp_hashgrid_args args)
{
    assert_null(operation("hashgrid_forward")->about.prepare(&args));
    args.positions = positions;
    args.table = table;
    args.grad_encoded = gradient;
    scene s = {args, args, args.n * args.levels * args.features, args.entries * args.features,
               args.n * args.dims};
    s.second.grad_grad_positions = direction;
    assert_true(s.encoded <= MOST && s.values <= MOST && s.coordinates <= MOST);
    fill(positions, s.coordinates, 1, 0, 1);
    fill(table, s.values, 2, -1, 1);
    fill(gradient, s.encoded, 3, -1, 1);
    fill(direction, s.coordinates, 4, -1, 1);
    return s;
}

/* The scales are 4 and 9, so a position is exact on both levels. */
static scene small_scene(int64_t n, int dims, kp_hashgrid_interpolation interpolation)
{
    return scene_of((kp_hashgrid_args){.n = n,
                                       .dims = dims,
                                       .levels = 2,
                                       .features = 2,
                                       .log2_size = 7,
                                       .base_resolution = 5,
                                       .growth = 2,
                                       .interpolation = interpolation,
                                       .layout = dims % 2 ? KP_ENCODING_SOA : KP_ENCODING_AOS});
}

TEST(a_dense_grid_reproduces_a_multilinear_function)
{
    const scene s = scene_of((kp_hashgrid_args){.n = 100,
                                                .dims = 3,
                                                .levels = 1,
                                                .features = 1,
                                                .base_resolution = 9,
                                                .growth = 1,
                                                .grid = KP_GRID_DENSE});
    fill(positions, s.coordinates, 1, 0, 0.9);
    for (int z = 0, entry = 0; z < 9; z++)
        for (int y = 0; y < 9; y++)
            for (int x = 0; x < 9; x++)
                table[entry++] = (float)(x * y * z - 3 * y + z);
    const truths encoded = ask("hashgrid_forward", &s.first, "encoded", s.encoded);
    for (int i = 0; i < s.first.n; i++) {
        const float *p = &positions[3 * i];
        const double x = 8 * p[0] + 0.5, y = 8 * p[1] + 0.5, z = 8 * p[2] + 0.5;
        assert_near(encoded.of[i].value, x * y * z - 3 * y + z, 1e-11);
    }
    free(encoded.of);
}

/* Both passes are linear in the table and in the gradient. The largest count is summed in several
 * stretches. */
TEST(each_scatter_is_the_adjoint_of_its_gather)
{
    for (int dims = 2; dims <= 4; dims++)
        for (int interpolation = 0; interpolation < 3; interpolation++) {
            const scene s = small_scene(50, dims, interpolation);
            assert_near(dot_with(ask("hashgrid_backward", &s.first, "grad_table", s.values), table),
                        dot_with(ask("hashgrid_forward", &s.first, "encoded", s.encoded), gradient),
                        1e-11);
            const double along =
                dot_with(ask("hashgrid_backward_input", &s.first, "grad_positions", s.coordinates),
                         direction);
            assert_near(dot_with(ask(SECOND, &s.second, "grad_table", s.values), table), along,
                        1e-10);
            assert_near(dot_with(ask(SECOND, &s.second, "grad_grad_encoded", s.encoded), gradient),
                        along, 1e-10);
        }
    const scene s = scene_of((kp_hashgrid_args){.n = 1 << 16,
                                                .dims = 2,
                                                .levels = 1,
                                                .features = 1,
                                                .log2_size = 6,
                                                .base_resolution = 16,
                                                .growth = 1});
    assert_near(dot_with(ask("hashgrid_backward", &s.first, "grad_table", s.values), table),
                dot_with(ask("hashgrid_forward", &s.first, "encoded", s.encoded), gradient), 1e-9);
}

/* The loss, or its derivative along `direction`, with one coordinate moved. */
static double loss(const scene *s, bool derivative, int axis, float step)
{
    positions[axis] += step;
    const double value =
        derivative
            ? dot_with(ask("hashgrid_backward_input", &s->first, "grad_positions", s->coordinates),
                       direction)
            : dot_with(ask("hashgrid_forward", &s->first, "encoded", s->encoded), gradient);
    positions[axis] -= step;
    return value;
}

TEST(position_gradients_match_finite_differences)
{
    const float step = 0x1p-16F;
    for (int dims = 2; dims <= 4; dims++)
        for (int interpolation = 0; interpolation < 2; interpolation++) {
            const scene s = small_scene(5, dims, interpolation);
            const truths first =
                ask("hashgrid_backward_input", &s.first, "grad_positions", s.coordinates);
            const truths second = ask(SECOND, &s.second, "grad_positions", s.coordinates);
            for (int i = 0; i < s.coordinates; i++) {
                assert_near(first.of[i].value,
                            (loss(&s, false, i, step) - loss(&s, false, i, -step)) / (2 * step),
                            1e-5);
                assert_near(second.of[i].value,
                            (loss(&s, true, i, step) - loss(&s, true, i, -step)) / (2 * step),
                            1e-4);
            }
            free(first.of);
            free(second.of);
        }
}

/* Sixteen levels, up to a resolution of 2^19. */
static scene deep_scene(int64_t n)
{
    return scene_of((kp_hashgrid_args){.n = n,
                                       .dims = 3,
                                       .levels = 16,
                                       .features = 2,
                                       .log2_size = 12,
                                       .base_resolution = 16,
                                       .growth = 2});
}

static void expect_sharp(truths all, int64_t from, int64_t to)
{
    assert_false(rejects(all, from, to, 1));
    assert_true(rejects(all, from, to, 1.0001));
}

TEST(a_gain_on_any_one_level_is_rejected)
{
    const scene s = deep_scene(100);
    const truths outputs[] = {ask("hashgrid_forward", &s.first, "encoded", s.encoded),
                              ask("hashgrid_backward", &s.first, "grad_table", s.values),
                              ask(SECOND, &s.second, "grad_grad_encoded", s.encoded),
                              ask(SECOND, &s.second, "grad_table", s.values)};
    for (size_t t = 0; t < KP_COUNT(outputs); t++) {
        const int64_t of_level = outputs[t].count / 16;
        for (int l = 0; l < 16; l++)
            expect_sharp(outputs[t], l * of_level, (l + 1) * of_level);
        free(outputs[t].of);
    }
}

/* A position's gradient sums the levels, so each gets the only gradient in turn. */
TEST(a_gain_on_any_one_level_of_a_position_gradient_is_rejected)
{
    for (int l = 0; l < 16; l++) {
        const scene s = deep_scene(10);
        for (int64_t i = 0; i < s.encoded; i++)
            gradient[i] = i / (s.encoded / 16) == l ? gradient[i] : 0;
        const truths outputs[] = {
            ask("hashgrid_backward_input", &s.first, "grad_positions", s.coordinates),
            ask(SECOND, &s.second, "grad_positions", s.coordinates)};
        for (size_t t = 0; t < KP_COUNT(outputs); t++) {
            expect_sharp(outputs[t], 0, s.coordinates);
            free(outputs[t].of);
        }
    }
}

/* Whether the check passes exact arithmetic on scales whose exp2 is off, by turns up and down. */
static bool admits(const char *op, kp_hashgrid_args args, const char *output, int64_t count,
                   int32_t ulps_off)
{
    const truths all = ask(op, &args, output, count);
    args.exp2_ulps = 0;
    for (int l = 1; l < args.levels; l++) {
        float power = exp2f((float)l * log2f((float)args.growth));
        for (int i = 0; i < ulps_off; i++)
            power = nextafterf(power, l % 2 ? 0 : INFINITY);
        args.level[l].scale = fmaf(power, (float)args.base_resolution, -1);
    }
    const truths got = ask(op, &args, output, count);
    bool passes = true;
    for (int64_t i = 0; i < count; i++)
        passes = passes && kp_excess(&all.tolerance, &all.of[i], (float)got.of[i].value) <= 1;
    free(all.of);
    free(got.of);
    return passes;
}

/* A third of the points lie on a face of the finest level, where an ulp changes their cell. */
TEST(exp2_ulps_admits_that_error_and_no_more)
{
    const scene s = scene_of((kp_hashgrid_args){.n = 60,
                                                .dims = 3,
                                                .levels = 4,
                                                .features = 2,
                                                .log2_size = 10,
                                                .base_resolution = 7,
                                                .growth = 6.3});
    for (int i = 0; i < 60; i++)
        positions[i] = (25.5F + 23 * (float)i) / s.first.level[3].scale;
    const struct {
        const char *op, *output;
        int64_t count;
    } outputs[] = {{"hashgrid_forward", "encoded", s.encoded},
                   {"hashgrid_backward", "grad_table", s.values},
                   {"hashgrid_backward_input", "grad_positions", s.coordinates},
                   {SECOND, "grad_grad_encoded", s.encoded},
                   {SECOND, "grad_table", s.values},
                   {SECOND, "grad_positions", s.coordinates}};
    for (size_t t = 0; t < KP_COUNT(outputs); t++) {
        kp_hashgrid_args args = outputs[t].op == SECOND ? s.second : s.first;
        for (args.exp2_ulps = 0; args.exp2_ulps <= 2; args.exp2_ulps += 2)
            for (int32_t off = 1; off <= 3; off++)
                assert_int_equal(
                    admits(outputs[t].op, args, outputs[t].output, outputs[t].count, off),
                    off <= args.exp2_ulps);
    }
}

/* At a growth of 2 every exponent is whole. An ulp of the finest scale would be 1/16 of a cell. */
TEST(exp2_ulps_leaves_exact_powers_exact)
{
    scene s = deep_scene(100);
    s.first.exp2_ulps = KP_HASHGRID_MAX_ULPS;
    const truths encoded = ask("hashgrid_forward", &s.first, "encoded", s.encoded);
    expect_sharp(encoded, s.encoded / 16 * 15, s.encoded);
    free(encoded.of);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dense_grid_reproduces_a_multilinear_function),
        cmocka_unit_test(each_scatter_is_the_adjoint_of_its_gather),
        cmocka_unit_test(position_gradients_match_finite_differences),
        cmocka_unit_test(a_gain_on_any_one_level_is_rejected),
        cmocka_unit_test(a_gain_on_any_one_level_of_a_position_gradient_is_rejected),
        cmocka_unit_test(exp2_ulps_admits_that_error_and_no_more),
        cmocka_unit_test(exp2_ulps_leaves_exact_powers_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
