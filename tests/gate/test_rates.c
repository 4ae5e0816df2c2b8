/* The gate's rates of false alarms and of misses, on seeded synthetic runs with a GPU's faults: a
 * whole process is shifted, a round is now and then disturbed, and random access has two speeds. */
#include "harness/compare/compare.h"
#include "harness/support/statistics.h"
#include "kernproof/random.h"
#include "tests/support/test.h"

enum { ROWS = 120, PLANTED = 6, TWO_SPEEDS = 12, ROUNDS = 5, TRIALS = 200 };

static int64_t draws;

static double uniform(double low, double high)
{
    return kp_uniform(1, draws++, low, high);
}

static double normal(double deviation)
{
    const double radius = sqrt(-2 * log(uniform(1e-12, 1)));
    return deviation * radius * cos(uniform(0, 2 * M_PI));
}

static void draw_rounds(int row, double slowdown, double *rounds)
{
    static const double planted[] = {50, 500, 5000};
    const bool two_speeds = row >= ROWS - TWO_SPEEDS;
    double time = row < PLANTED ? planted[row % 3] * slowdown
                                : kp_log_uniform(2, row, two_speeds ? 50 : 5, 5000);
    time = time * (1 + normal(0.002)) + uniform(-0.3, 0.3);
    for (int i = 0; i < ROUNDS; i++) {
        rounds[i] = time * (1 + normal(0.002)) + normal(0.1);
        if (two_speeds && uniform(0, 1) < kp_uniform(3, row, 0.2, 0.8))
            rounds[i] *= kp_uniform(4, row, 1.03, 1.08);
        if (uniform(0, 1) < 0.01)
            rounds[i] *= uniform(1, 1.5);
    }
}

static kp_results draw_run(double slowdown)
{
    cJSON *document = kp_results_document();
    kp_json_set(document, "complete", cJSON_CreateTrue());
    for (int i = 0; i < ROWS; i++) {
        double rounds[ROUNDS];
        draw_rounds(i, slowdown, rounds);
        cJSON *row =
            cJSON_Parse("{\"op\":\"o\",\"variant\":\"v\",\"case\":\"c\",\"verdict\":\"pass\"}");
        kp_json_set_figure(kp_json_child(row, "params"), "n", i);
        cJSON *time = kp_json_child(row, "time");
        kp_json_set_figure(time, "median_us", rounds[0]);
        kp_json_set(time, "rounds_us", cJSON_CreateDoubleArray(rounds, ROUNDS));
        cJSON_AddItemToArray(kp_json_get(document, "results"), row);
    }
    kp_results results;
    kp_error error;
    assert_true(kp_results_adopt(&results, document, "run", &error));
    return results;
}

static kp_comparison compare(const kp_results *before, const kp_results *after)
{
    const kp_gate gate = {.threshold = KP_DEFAULT_THRESHOLD};
    kp_comparison comparison;
    kp_error error;
    assert_true(kp_compare(&comparison, before, "a", after, "b", &gate, &error));
    return comparison;
}

typedef struct {
    int plain, confirmed; /* trials with an alarm */
    int caught[PLANTED];  /* trials in which the row's alarm was confirmed */
} tally;

static tally run_trials(double slowdown)
{
    tally counts = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        kp_results runs[] = {draw_run(1), draw_run(slowdown), draw_run(slowdown), {0}};
        kp_comparison first = compare(&runs[0], &runs[1]);
        kp_error error;
        assert_true(kp_take_second_measurement(&runs[3], &first, &runs[2], &error));
        kp_comparison second = compare(&runs[0], &runs[3]);
        counts.plain += first.failures > 0;
        counts.confirmed += second.failures > 0;
        for (size_t i = 0; i < second.failures; i++) {
            const int64_t row = kp_json_integer(second.changes[i].row->params, "n", ROWS);
            if (row < PLANTED)
                counts.caught[row]++;
        }
        kp_comparison_free(&second);
        kp_comparison_free(&first);
        for (size_t i = 0; i < KP_COUNT(runs); i++)
            kp_results_free(&runs[i]);
    }
    return counts;
}

TEST(the_same_build_raises_at_most_one_alarm_in_twenty)
{
    const tally counts = run_trials(1);
    print_message("alarms in %d: %d plain, %d confirmed\n", TRIALS, counts.plain, counts.confirmed);
    assert_in_range(counts.confirmed, 0, TRIALS / 20);
    assert_in_range(counts.plain, counts.confirmed + 1, TRIALS / 5);
}

TEST(five_percent_is_caught_nineteen_times_in_twenty)
{
    const tally counts = run_trials(1.05);
    for (int row = 0; row < PLANTED; row++) {
        print_message("row %d: caught in %d of %d\n", row, counts.caught[row], TRIALS);
        assert_in_range(counts.caught[row], TRIALS - TRIALS / 20, TRIALS);
    }
}

/* A kernel of this time, between events that tick at this period from a random phase. */
static double draw_estimate(double us, double tick)
{
    double samples[12];
    for (size_t i = 0; i < KP_COUNT(samples); i++) {
        const double disturbance = uniform(0, 1) < 0.02 ? uniform(0, 20) : 0;
        samples[i] = tick * floor((us + normal(0.1) + disturbance) / tick + uniform(0, 1));
    }
    return kp_estimate_time(samples, KP_COUNT(samples)).median;
}

TEST(the_estimate_does_not_depend_on_the_tick)
{
    static const double ticks[] = {0.032, 0.512, 1.024};
    for (size_t t = 0; t < KP_COUNT(ticks); t++) {
        for (int tenths = 50; tenths < 62; tenths++) {
            double sum = 0;
            for (int trial = 0; trial < TRIALS; trial++)
                sum += draw_estimate(tenths / 10.0, ticks[t]);
            assert_near(sum / TRIALS, tenths / 10.0, 0.05);
        }
    }
}

static kp_rounds draw_coarse_rounds(double us)
{
    us += uniform(-0.3, 0.3);
    cJSON *json = cJSON_CreateObject();
    cJSON *rounds = cJSON_AddArrayToObject(kp_json_child(json, "time"), "rounds_us");
    for (int i = 0; i < ROUNDS; i++)
        cJSON_AddItemToArray(rounds, cJSON_CreateNumber(draw_estimate(us, 1.024)));
    const kp_rounds result = kp_rounds_of(&(kp_row){.json = json, .timed = true});
    cJSON_Delete(json);
    return result;
}

TEST(a_coarse_timer_keeps_both_rates)
{
    const kp_threshold threshold = kp_threshold_for(KP_DEFAULT_THRESHOLD, true);
    int alarms = 0;
    int caught = 0;
    for (int row = 0; row < 15 * TRIALS; row++) {
        const double us = uniform(4, 30);
        alarms +=
            kp_judge_time(draw_coarse_rounds(us), draw_coarse_rounds(us), threshold) == KP_SLOWER;
    }
    for (int trial = 0; trial < TRIALS; trial++) {
        const double us = uniform(48, 52);
        caught += kp_judge_time(draw_coarse_rounds(us), draw_coarse_rounds(1.05 * us), threshold) ==
                  KP_SLOWER;
    }
    print_message("alarms in %d: %d; caught in %d: %d\n", 15 * TRIALS, alarms, TRIALS, caught);
    assert_in_range(alarms, 0, 1);
    assert_in_range(caught, TRIALS - TRIALS / 20, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_build_raises_at_most_one_alarm_in_twenty),
        cmocka_unit_test(five_percent_is_caught_nineteen_times_in_twenty),
        cmocka_unit_test(the_estimate_does_not_depend_on_the_tick),
        cmocka_unit_test(a_coarse_timer_keeps_both_rates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
