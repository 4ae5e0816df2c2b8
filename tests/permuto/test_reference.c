/* The references against mathematics that shares none of their code, and how sharp they are. */
#include "reference/permuto/simplex.h"
#include "tests/hashgrid/support.h"

enum { MOST = 1 << 14 };
static float positions[MOST], table[MOST], gradient[MOST];

typedef struct {
    kp_permuto_args args;
    int64_t encoded, values, coordinates;
} scene;

static scene scene_of(int64_t n, int dims, int levels, double base_scale)
{
    scene s = {{.n = n,
                .dims = dims,
                .levels = levels,
                .features = 2,
                .log2_size = 11,
                .base_scale = base_scale,
                .growth = 1.5,
                .shift_seed = 1337,
                .positions = positions,
                .table = table,
                .grad_encoded = gradient},
               n * levels * 2,
               levels << 12,
               n * dims};
    assert_null(operation("permuto_forward")->about.prepare(&s.args));
    fill(positions, s.coordinates, 1, 0, 1);
    fill(table, s.values, 2, -1, 1);
    fill(gradient, s.encoded, 3, -1, 1);
    return s;
}

static double loss(const scene *s)
{
    return dot_with(ask("permuto_forward", &s->args, "encoded", s->encoded), gradient);
}

TEST(weights_are_positive_and_sum_to_one)
{
    for (int dims = 1; dims <= KP_PERMUTO_MAX_DIMS; dims++) {
        const scene s = scene_of(20, dims, 1, 16);
        for (int i = 0; i < s.args.n; i++) {
            kp_true_simplex simplex;
            kp_true_simplex_of(&simplex, &s.args, 0, i);
            double sum = 0;
            for (int k = 0; k <= dims; k++) {
                assert_true(simplex.vertices[k].weight >= 0);
                sum += simplex.vertices[k].weight;
            }
            assert_near(sum, 1, 1e-12);
        }
    }
}

/* The vertices of the one-dimensional lattice are (m, -m), so it is linear interpolation. */
TEST(one_dimension_has_its_closed_form)
{
    const scene s = scene_of(100, 1, 1, 16);
    const truths encoded = ask("permuto_forward", &s.args, "encoded", s.encoded);
    for (int i = 0; i < s.args.n; i++) {
        const double p = ((double)positions[i] + s.args.shifts[0]) * s.args.scales[0];
        const uint32_t m = (uint32_t)(int32_t)floor(p);
        const double near = table[2 * (m * KP_HASH_BASE % 2048)];
        const double far = table[2 * ((m + 1) * KP_HASH_BASE % 2048)];
        assert_near(encoded.of[i].value, near + (p - floor(p)) * (far - near), 1e-12);
    }
    free(encoded.of);
}

TEST(the_gradients_are_the_adjoint_and_the_finite_differences)
{
    const float step = 0x1p-22F;
    for (int dims = 1; dims <= 8; dims++) {
        const scene s = scene_of(6, dims, 2, 16);
        assert_near(dot_with(ask("permuto_backward", &s.args, "grad_table", s.values), table),
                    loss(&s), 1e-12);
        const truths slope = ask("permuto_backward", &s.args, "grad_positions", s.coordinates);
        for (int i = 0; i < s.coordinates; i++) {
            const double before = loss(&s);
            positions[i] += step;
            assert_near(slope.of[i].value, (loss(&s) - before) / step, 1e-5);
            positions[i] -= step;
        }
        free(slope.of);
    }
}

/* Whether each output rejects the gain, as bits. */
static int rejections(const scene *s, double gain)
{
    const truths outputs[] = {ask("permuto_forward", &s->args, "encoded", s->encoded),
                              ask("permuto_backward", &s->args, "grad_table", s->values),
                              ask("permuto_backward", &s->args, "grad_positions", s->coordinates)};
    int bits = 0;
    for (size_t t = 0; t < KP_COUNT(outputs); t++) {
        bits |= rejects(outputs[t], 0, outputs[t].count, gain) << t;
        free(outputs[t].of);
    }
    return bits;
}

TEST(a_gain_is_rejected_at_scale_16)
{
    for (int dims = 2; dims <= 8; dims++) {
        const scene s = scene_of(200, dims, 1, 16);
        assert_int_equal(rejections(&s, 1), 0);
        assert_int_equal(rejections(&s, 1.0001), 7);
    }
}

TEST(the_finest_default_level_rejects_zeros_and_a_half)
{
    const scene s = scene_of(2000, 3, 1, 0x1p19);
    assert_int_equal(rejections(&s, 1), 0);
    assert_int_equal(rejections(&s, 0), 7);
    assert_int_equal(rejections(&s, 0.5), 7);
}

/* Every point lies in one simplex, and every term of its vertices' sums is positive. */
TEST(a_long_scatter_rejects_a_small_loss)
{
    enum { POINTS = 1 << 17 };
    scene s = scene_of(1, 1, 1, 0x1p-4);
    float *values = kp_alloc(2 * POINTS, sizeof *values);
    fill(values, 2 * POINTS, 4, 0, 1);
    s.args.n = POINTS;
    s.args.positions = values;
    s.args.grad_encoded = values;
    const truths table_gradient = ask("permuto_backward", &s.args, "grad_table", s.values);
    assert_false(rejects(table_gradient, 0, s.values, 1));
    assert_true(rejects(table_gradient, 0, s.values, 0.999));
    free(table_gradient.of);
    free(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_are_positive_and_sum_to_one),
        cmocka_unit_test(one_dimension_has_its_closed_form),
        cmocka_unit_test(the_gradients_are_the_adjoint_and_the_finite_differences),
        cmocka_unit_test(a_gain_is_rejected_at_scale_16),
        cmocka_unit_test(the_finest_default_level_rejects_zeros_and_a_half),
        cmocka_unit_test(a_long_scatter_rejects_a_small_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
