/* Generated inputs hold what their names promise. */
#include "kernels/sh/inputs.h"
#include "reference/sh/harmonics.h"
#include "tests/support/test.h"

enum { COUNT = 4096, SEED = 1 };

static void generate(kp_sh_fill fill, int64_t index, double direction[3])
{
    for (int axis = 0; axis < 3; axis++)
        direction[axis] = kp_sh_generate_direction(fill, 3 * index + axis, SEED);
}

static double length(const double v[3])
{
    return hypot(hypot(v[0], v[1]), v[2]);
}

/* On the sphere, every harmonic but the constant has mean 0 and deviation 0.28. */
TEST(unit_directions_are_uniform_on_the_sphere)
{
    double sums[5] = {0};
    for (int i = 0; i < COUNT; i++) {
        double v[3];
        generate(KP_SH_UNIT, i, v);
        assert_near(length(v), 1, 1e-15);
        kp_sh_point point;
        kp_sh_locate(&point, v, KP_SH_CS, KP_F64);
        for (int m = -1; m <= 1; m++)
            sums[m + 1] += kp_sh_harmonic(&point, 1, m, KP_SH_VALUE).value;
        sums[3] += kp_sh_harmonic(&point, 2, 0, KP_SH_VALUE).value;
        sums[4] += kp_sh_harmonic(&point, 4, 4, KP_SH_VALUE).value;
    }
    for (int i = 0; i < 5; i++)
        assert_near(sums[i] / COUNT, 0, 0.02);
}

TEST(polar_directions_reach_both_poles)
{
    int exact[2] = {0};
    for (int i = 0; i < COUNT; i++) {
        double v[3];
        generate(KP_SH_POLES, i, v);
        assert_near(length(v), 1, 1e-15);
        assert_true(fabs(v[2]) > 0.95);
        exact[v[2] > 0] += v[0] == 0 && v[1] == 0;
    }
    assert_true(exact[0] > 100 && exact[1] > 100);
}

TEST(nodal_directions_make_a_zonal_harmonic_cancel)
{
    for (int i = 0; i < COUNT; i++) {
        double v[3];
        generate(KP_SH_NODES, i, v);
        kp_sh_point point;
        kp_sh_locate(&point, v, KP_SH_CS, KP_F64);
        double least = 1;
        for (int l = 1; l < KP_SH_MAX_DEGREE; l++)
            least = fmin(least, fabs(kp_sh_harmonic(&point, l, 0, KP_SH_VALUE).value));
        assert_true(least < 0.005);
    }
}

TEST(special_directions_hold_the_zero_vector_the_axes_and_nan)
{
    int zero = 0, unit = 0, longer = 0, invalid = 0;
    for (int i = 0; i < 512; i++) {
        double v[3];
        generate(KP_SH_SPECIAL, i, v);
        zero += length(v) == 0;
        unit += length(v) == 1;
        longer += length(v) > 2;
        invalid += isnan(length(v)) != 0;
    }
    assert_int_equal(zero, 2 * 2 * 2);
    assert_int_equal(invalid, 512 - 7 * 7 * 7);
    assert_true(unit >= 6 && longer > 0);
}

TEST(cancelling_terms_cancel_in_both_layouts)
{
    enum { N = 5, K = 16 };
    for (kp_sh_layout layout = KP_SH_AOS; layout <= KP_SH_SOA; layout++) {
        const kp_sh_backward_stored_args args = {
            .n = N, .degree = 4, .layout = layout, .terms = KP_SH_TERMS_CANCELLING};
        double sum = 0;
        for (int k = 0; k < K; k++) {
            const int64_t index = layout == KP_SH_AOS ? k : k * N;
            const double term = kp_sh_generate_factor(&args, true, index, SEED) *
                                kp_sh_generate_factor(&args, false, index, SEED + 1);
            assert_near(fabs(term), 1, 0.03);
            sum += term;
        }
        assert_near(sum, 0, 0.2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unit_directions_are_uniform_on_the_sphere),
        cmocka_unit_test(polar_directions_reach_both_poles),
        cmocka_unit_test(nodal_directions_make_a_zonal_harmonic_cancel),
        cmocka_unit_test(special_directions_hold_the_zero_vector_the_axes_and_nan),
        cmocka_unit_test(cancelling_terms_cancel_in_both_layouts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
