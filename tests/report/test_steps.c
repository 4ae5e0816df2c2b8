#include "tests/support/test.h"

#include "harness/summary/steps.h"

#include <math.h>
#include <stdlib.h>

static const kp_step_rule time_rule = {1.03, 1};
enum { RUNS = 30, TRIALS = 2000 };
static kp_step steps[RUNS];

#define STEPS_IN(...) \
    kp_find_steps((double[]){__VA_ARGS__}, KP_COUNT(((double[]){__VA_ARGS__})), time_rule, steps)

TEST(a_lasting_step_is_placed_at_its_first_run)
{
    assert_int_equal(STEPS_IN(100, 100.5, 99.5, 110, 110.5, 109.5, 110), 1);
    assert_int_equal(steps[0].at, 3);
    assert_near(steps[0].before, 100, 0);
    assert_near(steps[0].after, 110, 0);
    assert_int_equal(STEPS_IN(100, 100, 50, 50), 1);
    assert_int_equal(steps[0].at, 2);
}

TEST(a_step_and_its_repair_are_both_found)
{
    assert_int_equal(STEPS_IN(100, 100, 100, 120, 120, 120, 100, 100, 100), 2);
    assert_int_equal(steps[0].at, 3);
    assert_near(steps[0].after, 120, 0);
    assert_int_equal(steps[1].at, 6);
}

TEST(one_noisy_run_is_no_step_wherever_it_falls)
{
    for (size_t count = 1; count <= 9; count++)
        for (size_t at = 0; at < count; at++)
            for (int slow = 0; slow < 2; slow++) {
                double values[] = {100, 100, 100, 100, 100, 100, 100, 100, 100};
                values[at] = slow ? 300 : 30;
                assert_int_equal(kp_find_steps(values, count, time_rule, steps), 0);
            }
}

TEST(a_noisy_run_does_not_move_a_step)
{
    assert_int_equal(STEPS_IN(100, 100, 150, 100, 100, 110, 110, 110, 150, 110, 110, 110), 1);
    assert_int_equal(steps[0].at, 5);
}

TEST(small_or_passing_changes_are_no_steps)
{
    assert_int_equal(STEPS_IN(100, 100, 100, 102.9, 102.9, 102.9), 0);
    assert_int_equal(STEPS_IN(5, 5, 5, 5.9, 5.9, 5.9), 0);
    assert_int_equal(STEPS_IN(100, 100, 100, 120, 120, 100, 100, 100), 0);
    assert_int_equal(STEPS_IN(100, 100, 100, 120, 80, 120, 100, 100, 100, 100), 0);
}

/* Normal noise, one spike of 30%, and a step at run 20. Returns how many steps are found. */
static size_t noisy_trial(unsigned short *seed, double deviation, double factor)
{
    double values[RUNS];
    for (size_t i = 0; i < RUNS; i++) {
        const double radius = sqrt(-2 * log(1 - erand48(seed)));
        const double normal = radius * cos(2 * M_PI * erand48(seed));
        values[i] = 200 * exp(deviation * normal) * (i >= 20 ? factor : 1);
    }
    values[(size_t)(18 * erand48(seed))] *= 1.3;
    return kp_find_steps(values, RUNS, time_rule, steps);
}

TEST(noise_of_any_size_seldom_makes_a_step)
{
    unsigned short seed[] = {1, 2, 3};
    const double deviations[] = {0.005, 0.02, 0.1};
    for (size_t i = 0; i < KP_COUNT(deviations); i++) {
        size_t alarms = 0;
        for (int trial = 0; trial < TRIALS; trial++)
            alarms += noisy_trial(seed, deviations[i], 1) > 0;
        assert_in_range(alarms, 0, TRIALS / 200);
    }
}

TEST(five_percent_is_found_at_its_run_in_usual_noise)
{
    unsigned short seed[] = {4, 5, 6};
    size_t placed = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        placed += noisy_trial(seed, 0.005, 1.05) == 1 && steps[0].at == 20;
    assert_in_range(placed, TRIALS * 98 / 100, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lasting_step_is_placed_at_its_first_run),
        cmocka_unit_test(a_step_and_its_repair_are_both_found),
        cmocka_unit_test(one_noisy_run_is_no_step_wherever_it_falls),
        cmocka_unit_test(a_noisy_run_does_not_move_a_step),
        cmocka_unit_test(small_or_passing_changes_are_no_steps),
        cmocka_unit_test(noise_of_any_size_seldom_makes_a_step),
        cmocka_unit_test(five_percent_is_found_at_its_run_in_usual_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
