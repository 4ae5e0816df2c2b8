/* The reference against mathematics that shares none of its code. */
#include "kernproof/random.h"
#include "reference/sh/harmonics.h"
#include "tests/support/test.h"

#include <stdlib.h>

enum { BANDS = KP_SH_MAX_DEGREE, HARMONICS = BANDS * BANDS, TRIALS = 50 };

typedef struct {
    double at[3];
} vector;

typedef struct {
    double at[HARMONICS];
} row;

static kp_truth truth_at(vector v, kp_dtype dtype, int l, int m, kp_sh_part part)
{
    kp_sh_point point;
    kp_sh_locate(&point, v.at, KP_SH_CS, dtype);
    return kp_sh_harmonic(&point, l, m, part);
}

static row harmonics(vector v, kp_sh_phase phase, kp_sh_part part)
{
    kp_sh_point point;
    kp_sh_locate(&point, v.at, phase, KP_F64);
    row result;
    int k = 0;
    for (int l = 0; l < BANDS; l++)
        for (int m = -l; m <= l; m++)
            result.at[k++] = kp_sh_harmonic(&point, l, m, part).value;
    return result;
}

static vector in_cube(uint64_t seed, int trial)
{
    vector v;
    for (int axis = 0; axis < 3; axis++)
        v.at[axis] = kp_uniform(seed, 3 * trial + axis, -1.1, 1.1);
    return v;
}

static vector on_sphere(double z, double azimuth)
{
    const double radius = sqrt(1 - z * z);
    return (vector){{radius * cos(azimuth), radius * sin(azimuth), z}};
}

/* By Bonnet's recurrence. */
static double legendre(int l, double t)
{
    double before = 0;
    double last = 1;
    for (int i = 0; i < l; i++) {
        const double next = ((2 * i + 1) * t * last - i * before) / (i + 1);
        before = last;
        last = next;
    }
    return last;
}

TEST(low_bands_have_their_closed_forms_off_the_sphere)
{
    const double x = 0.3, y = -1.7, z = 0.6;
    const double one = sqrt(3 / (4 * M_PI));
    const double two = sqrt(15 / (4 * M_PI));
    const double wanted[9] = {
        sqrt(1 / (4 * M_PI)),
        -one * y,
        one * z,
        -one * x,
        two * x * y,
        -two * y * z,
        sqrt(5 / (16 * M_PI)) * (3 * z * z - 1),
        -two * x * z,
        two / 2 * (x * x - y * y),
    };
    const row got = harmonics((vector){{x, y, z}}, KP_SH_CS, KP_SH_VALUE);
    for (int k = 0; k < 9; k++)
        assert_near(got.at[k], wanted[k], 1e-15);
}

/* Orthonormality and the addition theorem hold for any signs and any order within a band. */
TEST(each_order_has_its_place_and_sign)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        const double azimuth = kp_uniform(1, trial, -M_PI, M_PI);
        const row turned = harmonics(on_sphere(0.99, azimuth), KP_SH_NONE, KP_SH_VALUE);
        const row meridian = harmonics(on_sphere(0.99, 0), KP_SH_NONE, KP_SH_VALUE);
        for (int l = 0; l < BANDS; l++)
            for (int m = 0; m <= l; m++) {
                const double size = meridian.at[l * l + l + m];
                assert_true(size > 0);
                assert_near(turned.at[l * l + l + m], size * cos(m * azimuth), 1e-14);
                if (m > 0)
                    assert_near(turned.at[l * l + l - m], size * sin(m * azimuth), 1e-14);
            }
    }
}

/* Gauss's rule with BANDS nodes, and twice as many azimuths, is exact for these products. */
TEST(harmonics_are_orthonormal)
{
    static double gram[HARMONICS][HARMONICS];
    for (int node = 0; node < BANDS; node++) {
        double z = cos(M_PI * (node + 0.75) / (BANDS + 0.5));
        double slope = 0;
        for (int step = 0; step < 10; step++) {
            slope = BANDS * (legendre(BANDS - 1, z) - z * legendre(BANDS, z)) / (1 - z * z);
            z -= legendre(BANDS, z) / slope;
        }
        const double weight = 2 / ((1 - z * z) * slope * slope) * M_PI / BANDS;
        for (int turn = 0; turn < 2 * BANDS; turn++) {
            const row v = harmonics(on_sphere(z, M_PI * turn / BANDS), KP_SH_CS, KP_SH_VALUE);
            for (int i = 0; i < HARMONICS; i++)
                for (int j = 0; j < HARMONICS; j++)
                    gram[i][j] += weight * v.at[i] * v.at[j];
        }
    }
    for (int i = 0; i < HARMONICS; i++)
        for (int j = 0; j < HARMONICS; j++)
            assert_near(gram[i][j], i == j, 1e-13);
}

TEST(each_band_obeys_the_addition_theorem)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        const vector a = on_sphere(kp_uniform(2, trial, -1, 1), kp_uniform(3, trial, -M_PI, M_PI));
        const vector b = on_sphere(kp_uniform(4, trial, -1, 1), kp_uniform(5, trial, -M_PI, M_PI));
        const double cosine = a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
        const row of_a = harmonics(a, KP_SH_CS, KP_SH_VALUE);
        const row of_b = harmonics(b, KP_SH_CS, KP_SH_VALUE);
        for (int l = 0; l < BANDS; l++) {
            double sum = 0;
            for (int k = l * l; k < (l + 1) * (l + 1); k++)
                sum += of_a.at[k] * of_b.at[k];
            assert_near(sum, (2 * l + 1) / (4 * M_PI) * legendre(l, cosine), 1e-13);
        }
    }
}

TEST(stretching_x_and_y_scales_order_m_by_its_power)
{
    const vector v = in_cube(6, 0);
    const row plain = harmonics(v, KP_SH_CS, KP_SH_VALUE);
    const row wide =
        harmonics((vector){{2 * v.at[0], 2 * v.at[1], v.at[2]}}, KP_SH_CS, KP_SH_VALUE);
    for (int l = 0; l < BANDS; l++)
        for (int m = -l; m <= l; m++)
            assert_near(wide.at[l * l + l + m], ldexp(plain.at[l * l + l + m], abs(m)), 0);
}

TEST(dropping_the_phase_mirrors_x_and_y)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        const vector v = in_cube(7, trial);
        const row none = harmonics(v, KP_SH_NONE, KP_SH_VALUE);
        const row cs = harmonics((vector){{-v.at[0], -v.at[1], v.at[2]}}, KP_SH_CS, KP_SH_VALUE);
        for (int k = 0; k < HARMONICS; k++)
            assert_near(none.at[k], cs.at[k], 0);
    }
}

/* The derivative along `along`, by central differences of fourth order. */
static row differences(vector v, vector along, kp_sh_phase phase)
{
    static const double offsets[4] = {-2, -1, 1, 2};
    static const double weights[4] = {1, -8, 8, -1};
    const double step = 1e-4;
    row result = {{0}};
    for (int i = 0; i < 4; i++) {
        vector moved = v;
        for (int axis = 0; axis < 3; axis++)
            moved.at[axis] += offsets[i] * step * along.at[axis];
        const row values = harmonics(moved, phase, KP_SH_VALUE);
        for (int k = 0; k < HARMONICS; k++)
            result.at[k] += weights[i] * values.at[k] / (12 * step);
    }
    return result;
}

TEST(derivatives_match_finite_differences)
{
    for (int trial = 0; trial < 6 * TRIALS; trial++) {
        const kp_sh_phase phase = trial % 2 ? KP_SH_CS : KP_SH_NONE;
        const vector v = in_cube(8, trial);
        vector along = {{0}};
        along.at[trial % 3] = 1;
        const row wanted = differences(v, along, phase);
        const row got = harmonics(v, phase, (kp_sh_part)(trial % 3));
        for (int k = 0; k < HARMONICS; k++)
            assert_near(got.at[k], wanted.at[k], 1e-9);
    }
}

/* <g, J d> = <J^T g, d>, with J d from finite differences. */
TEST(both_backward_passes_are_the_adjoint)
{
    for (int trial = 0; trial < 2 * BANDS; trial++) {
        const int degree = 1 + trial % BANDS;
        const kp_sh_phase phase = trial < BANDS ? KP_SH_CS : KP_SH_NONE;
        const vector v = in_cube(9, trial);
        const vector along = in_cube(10, trial);
        const row pushed = differences(v, along, phase);
        row weights;
        double wanted = 0;
        for (int k = 0; k < degree * degree; k++) {
            weights.at[k] = kp_uniform(11, trial * HARMONICS + k, -1, 1);
            wanted += weights.at[k] * pushed.at[k];
        }
        kp_sh_point point;
        kp_sh_locate(&point, v.at, phase, KP_F64);
        double recomputed = 0;
        double stored = 0;
        for (kp_sh_part axis = KP_SH_BY_X; axis <= KP_SH_BY_Z; axis++) {
            const row slopes = harmonics(v, phase, axis);
            recomputed += along.at[axis] * kp_sh_gradient(&point, degree, weights.at, axis).value;
            stored += along.at[axis] * kp_sh_dot(slopes.at, weights.at, degree * degree).value;
        }
        assert_near(recomputed, wanted, 1e-8);
        assert_near(stored, wanted, 1e-8);
    }
}

TEST(nan_reaches_only_what_depends_on_it)
{
    const vector v = {{(double)NAN, 0.5, 0.25}};
    const row values = harmonics(v, KP_SH_CS, KP_SH_VALUE);
    for (int l = 0; l < BANDS; l++)
        for (int m = -l; m <= l; m++)
            assert_int_equal(isnan(values.at[l * l + l + m]) != 0, m != 0 && m != -1);

    const double weights[4] = {(double)NAN, (double)NAN, 1, 1};
    kp_sh_point point;
    kp_sh_locate(&point, v.at, KP_SH_NONE, KP_F32);
    assert_near(kp_sh_gradient(&point, 2, weights, KP_SH_BY_X).value, sqrt(3 / (4 * M_PI)), 1e-15);
    assert_true(isnan(kp_sh_gradient(&point, 2, weights, KP_SH_BY_Y).value));
}

TEST(the_scale_is_the_sum_of_the_monomials)
{
    const vector v = {{0.5, -0.5, 1 / sqrt(3)}};
    const kp_truth zonal = truth_at(v, KP_F32, 2, 0, KP_SH_VALUE);
    assert_near(zonal.value, 0, 1e-15);
    assert_near(zonal.scale, 2 * sqrt(5 / (16 * M_PI)), 1e-15);
    const kp_truth sectoral = truth_at(v, KP_F32, 2, 2, KP_SH_VALUE);
    assert_near(sectoral.value, 0, 0);
    assert_near(sectoral.scale, 0.5 * sqrt(15 / (16 * M_PI)), 1e-15);
    assert_true(sectoral.slack < 1e-37);
}

TEST(a_value_is_open_only_where_the_arithmetic_could_overflow)
{
    const vector v = {{1e6, 1, 1}};
    assert_true(isinf(truth_at(v, KP_F32, 7, 7, KP_SH_VALUE).slack));
    assert_true(truth_at(v, KP_F32, 3, 3, KP_SH_VALUE).slack < 1e-19);
    assert_true(truth_at(v, KP_F64, 7, 7, KP_SH_VALUE).slack < 1e-260);
}

/* The textbook recurrence in fp32, without fused multiply-adds. No variant works this way. */
static float by_recurrence(const float v[3], int l, int m)
{
    const int order = abs(m);
    float re = 1, im = 0;
    double square = (order ? 2 : 1) / (4 * M_PI);
    for (int i = 1; i <= order; i++) {
        const float next = v[0] * re - v[1] * im;
        im = v[0] * im + v[1] * re;
        re = next;
        square *= (2.0 * i + 1) / (2 * i);
    }
    float before = 0, last = (float)sqrt(square);
    double last_gain = 1;
    for (int band = order + 1; band <= l; band++) {
        const double gain = sqrt((4.0 * band * band - 1) / (band * band - order * order));
        const float next = (float)gain * v[2] * last - (float)(gain / last_gain) * before;
        before = last;
        last = next;
        last_gain = gain;
    }
    return last * (m < 0 ? im : re);
}

TEST(the_bound_admits_a_plain_recurrence_with_little_to_spare)
{
    double worst = 0;
    for (int trial = 0; trial < 5000; trial++) {
        const vector v = in_cube(12, trial);
        const float rounded[3] = {(float)v.at[0], (float)v.at[1], (float)v.at[2]};
        kp_sh_point point;
        kp_sh_locate(&point, (double[]){rounded[0], rounded[1], rounded[2]}, KP_SH_NONE, KP_F32);
        for (int l = 0; l < BANDS; l++)
            for (int m = -l; m <= l; m++) {
                const kp_truth truth = kp_sh_harmonic(&point, l, m, KP_SH_VALUE);
                const double error = fabs(by_recurrence(rounded, l, m) - truth.value);
                worst = fmax(worst, error / (KP_SH_K * 0x1p-24 * truth.scale));
            }
    }
    assert_true(worst > 0.25 && worst < 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(low_bands_have_their_closed_forms_off_the_sphere),
        cmocka_unit_test(each_order_has_its_place_and_sign),
        cmocka_unit_test(harmonics_are_orthonormal),
        cmocka_unit_test(each_band_obeys_the_addition_theorem),
        cmocka_unit_test(stretching_x_and_y_scales_order_m_by_its_power),
        cmocka_unit_test(dropping_the_phase_mirrors_x_and_y),
        cmocka_unit_test(derivatives_match_finite_differences),
        cmocka_unit_test(both_backward_passes_are_the_adjoint),
        cmocka_unit_test(nan_reaches_only_what_depends_on_it),
        cmocka_unit_test(the_scale_is_the_sum_of_the_monomials),
        cmocka_unit_test(a_value_is_open_only_where_the_arithmetic_could_overflow),
        cmocka_unit_test(the_bound_admits_a_plain_recurrence_with_little_to_spare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
