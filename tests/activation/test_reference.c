/* The references against closed forms, finite differences and identities. */
#include "kernels/activation/activation.h"
#include "kernproof/random.h"
#include "tests/support/reference.h"

#define assert_close(got, wanted, share) assert_near(got, wanted, (share)*fabs((double)(wanted)))

enum { TRIALS = 200 };

/* The references read f64 too, which leaves room for small steps. */
static kp_truth pass_of(const char *op, kp_activation_fn fn, double at, double grad_y)
{
    const kp_activation_args args = {
        .n = 1, .fn = fn, .dtype = KP_F64, .x = &at, .y = &at, .grad_y = &grad_y};
    return reference_element(op, &args, 0);
}

static double value(kp_activation_fn fn, double x)
{
    return pass_of("activation_forward", fn, x, 0).value;
}

static double slope(kp_activation_fn fn, double x)
{
    return pass_of("activation_backward", fn, x, 1).value;
}

static double curve(kp_curve_fn fn, double at, double inv_radius)
{
    const float x = (float)at;
    const kp_curve_args args = {.n = 1,
                                .fn = fn,
                                .inv_radius = (float)inv_radius,
                                .relative = 0.25F,
                                .absolute = 0.5F,
                                .x = &x};
    return reference_element("curve", &args, 0).value;
}

static double softmax(const double *row, int64_t width, int64_t index)
{
    const kp_softmax_args args = {.n = 1, .width = width, .dtype = KP_F64, .x = row};
    return reference_element("softmax", &args, index).value;
}

TEST(activations_have_their_closed_forms)
{
    assert_near(value(KP_ACTIVATION_RELU, -3), 0, 0);
    assert_near(value(KP_ACTIVATION_RELU, 3), 3, 0);
    assert_near(value(KP_ACTIVATION_NONE, -3), -3, 0);
    assert_close(value(KP_ACTIVATION_LEAKY_RELU, -300), -3, 1e-15);
    assert_close(value(KP_ACTIVATION_EXP, 3 * M_LN2), 8, 1e-15);
    assert_close(value(KP_ACTIVATION_SIGMOID, log(3)), 0.75, 1e-15);
    assert_close(value(KP_ACTIVATION_SQUAREPLUS, 0.15), 0.2, 1e-15);
    assert_close(value(KP_ACTIVATION_SQUAREPLUS, -0.15), 0.05, 1e-15);
    assert_close(value(KP_ACTIVATION_SOFTPLUS, log(7) / 10), 0.3 * M_LN2, 1e-15);
    assert_close(value(KP_ACTIVATION_TANH, M_LN2), 0.6, 1e-15);
    assert_close(value(KP_ACTIVATION_SINE, M_PI / 6), 0.5, 1e-15);
    for (kp_activation_fn fn = 0; fn <= KP_ACTIVATION_SINE; fn++)
        assert_true(isnan(value(fn, (double)NAN)));
}

TEST(tails_follow_their_asymptotes)
{
    assert_close(value(KP_ACTIVATION_SOFTPLUS, -8), exp(-80) / 10, 1e-13);
    assert_close(value(KP_ACTIVATION_SOFTPLUS, 1e30), 1e30, 1e-15);
    assert_close(value(KP_ACTIVATION_SQUAREPLUS, -1e30), 1e-32, 1e-13);
    assert_close(value(KP_ACTIVATION_SQUAREPLUS, 1e30), 1e30, 1e-13);
    assert_close(slope(KP_ACTIVATION_SQUAREPLUS, -1e10), 1e-22, 1e-13);
    assert_close(slope(KP_ACTIVATION_SIGMOID, 80), exp(-80), 1e-13);
    assert_close(slope(KP_ACTIVATION_TANH, -40), 4 * exp(-80), 1e-13);
    /* Mills's ratio. */
    assert_close(curve(KP_CURVE_GAUSSIAN_CDF, -12, 1),
                 curve(KP_CURVE_GAUSSIAN_PDF, -12, 1) / 12 * (1 - 1.0 / 144 + 3.0 / 20736), 1e-5);
    assert_close(curve(KP_CURVE_QUARTIC_CDF, 0x1p-20 - 1, 1), 1.25 * 0x1p-60, 1e-6);
}

TEST(slopes_are_finite_differences_and_follow_from_outputs)
{
    for (kp_activation_fn fn = 0; fn <= KP_ACTIVATION_SINE; fn++)
        for (int trial = 0; trial < TRIALS; trial++) {
            const double x = kp_uniform(1, trial, -3, 3);
            const double grad_y = kp_uniform(2, trial, -2, 2);
            const double h = 1e-6;
            const double grad_x = pass_of("activation_backward", fn, x, grad_y).value;
            assert_close(grad_x, grad_y * (value(fn, x + h) - value(fn, x - h)) / (2 * h), 1e-6);
            if (fn != KP_ACTIVATION_SINE)
                assert_close(pass_of("activation_backward_output", fn, value(fn, x), grad_y).value,
                             grad_x, 1e-12);
        }
}

/* Nothing may hide in an absolute tolerance, down to where fp32 underflows. */
TEST(the_bound_is_relative)
{
    for (kp_activation_fn fn = 0; fn <= KP_ACTIVATION_SINE; fn++)
        for (int trial = 0; trial < TRIALS; trial++) {
            const double x = kp_log_uniform(3, trial, 1e-20, 1e20) * (trial % 2 ? 1 : -1);
            const kp_truth truths[] = {pass_of("activation_forward", fn, x, 0),
                                       pass_of("activation_backward", fn, x, 1)};
            for (const kp_truth *truth = truths; truth < truths + 2; truth++)
                if (fabs(truth->value) > 1e-30 && fabs(truth->value) < 1e38)
                    assert_true(truth->scale + 0x1p24 * truth->slack < 25 * fabs(truth->value));
        }
}

TEST(curves_have_their_closed_forms)
{
    assert_close(curve(KP_CURVE_LOGISTIC, 0, 1), 0.5, 1e-15);
    assert_close(curve(KP_CURVE_LOGIT, 0.75, 1), log(3), 1e-15);
    assert_close(curve(KP_CURVE_LOGIT, 1, 1), log(999999999), 1e-15);
    assert_close(curve(KP_CURVE_LOGIT, -5, 1), -log(999999999), 1e-15);
    assert_close(curve(KP_CURVE_SMOOTHSTEP, 0.25, 1), 5.0 / 32, 1e-15);
    assert_close(curve(KP_CURVE_GAUSSIAN_CDF, 2, 0.5), 0.8413447460685429, 1e-15);
    assert_close(curve(KP_CURVE_GAUSSIAN_CDF_APPROX, 2, 0.5), 1 / (1 + exp(-0.56 * M_SQRT2)),
                 1e-15);
    assert_close(curve(KP_CURVE_GAUSSIAN_PDF_MAX_1, 1, 2), 1 / (M_E * M_E), 1e-15);
    assert_near(curve(KP_CURVE_TENT, -0.375, 2), 0.25, 0);
    assert_near(curve(KP_CURVE_TENT, 1, 2), 0, 0);
    assert_near(curve(KP_CURVE_TENT_CDF, 0.125, 2), 0.75, 0);
    assert_near(curve(KP_CURVE_TENT_CDF, 1, 2), 1, 0);
    assert_near(curve(KP_CURVE_QUARTIC, 0.25, 2), 135.0 / 256, 0);
    assert_near(curve(KP_CURVE_QUARTIC_CDF, -1e20, 1), 0, 0);
    assert_near(curve(KP_CURVE_QUARTIC_CDF, 1e20, 1), 1, 0);
    assert_near(curve(KP_CURVE_WEIGHT_DECAY, -4, 1), -2.5, 0);
}

static double curve_slope(kp_curve_fn fn, double x, double inv_radius)
{
    const double h = 0x1p-16;
    return (curve(fn, x + h, inv_radius) - curve(fn, x - h, inv_radius)) / (2 * h);
}

TEST(curves_are_one_anothers_derivatives_and_inverses)
{
    static const kp_curve_fn pairs[][2] = {
        {KP_CURVE_SMOOTHSTEP, KP_CURVE_SMOOTHSTEP_DERIVATIVE},
        {KP_CURVE_SMOOTHSTEP_DERIVATIVE, KP_CURVE_SMOOTHSTEP_2ND_DERIVATIVE},
        {KP_CURVE_GAUSSIAN_CDF, KP_CURVE_GAUSSIAN_PDF},
        {KP_CURVE_QUARTIC_CDF, KP_CURVE_QUARTIC_CDF_DERIV},
    };
    for (int step = -128; step <= 128; step++) {
        const double x = step / 64.0;
        for (size_t i = 0; i < KP_COUNT(pairs); i++)
            assert_near(curve_slope(pairs[i][0], x, 0.75), curve(pairs[i][1], x, 0.75), 1e-8);
        const double result = curve(KP_CURVE_GAUSSIAN_CDF_APPROX, x, 0.75);
        assert_near(curve_slope(KP_CURVE_GAUSSIAN_CDF_APPROX, x, 0.75),
                    curve(KP_CURVE_GAUSSIAN_CDF_APPROX_DERIVATIVE, result, 0.75), 1e-7);
        assert_near(curve(KP_CURVE_LOGIT, curve(KP_CURVE_LOGISTIC, x, 1), 1), x, 1e-6);
    }
}

TEST(softmax_turns_logarithms_into_shares_at_any_offset)
{
    for (int offset = -1000; offset <= 1000; offset += 1000) {
        const double row[] = {offset, offset + log(2), -HUGE_VAL, offset + log(5)};
        const double shares[] = {0.125, 0.25, 0, 0.625};
        for (int i = 0; i < 4; i++)
            assert_close(softmax(row, 4, i), shares[i], 1e-12);
    }
    assert_true(isnan(softmax((double[]){0, HUGE_VAL}, 2, 0)));
    assert_true(isnan(softmax((double[]){0, (double)NAN}, 2, 0)));
    assert_true(isnan(softmax((double[]){-HUGE_VAL, -HUGE_VAL}, 2, 0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(activations_have_their_closed_forms),
        cmocka_unit_test(tails_follow_their_asymptotes),
        cmocka_unit_test(slopes_are_finite_differences_and_follow_from_outputs),
        cmocka_unit_test(the_bound_is_relative),
        cmocka_unit_test(curves_have_their_closed_forms),
        cmocka_unit_test(curves_are_one_anothers_derivatives_and_inverses),
        cmocka_unit_test(softmax_turns_logarithms_into_shares_at_any_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
