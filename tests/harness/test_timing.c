/* The arithmetic of timing: intervals, rooflines and the tuner's choices. Nothing here is timed. */
#include "harness/support/statistics.h"
#include "harness/timing/roofline.h"
#include "harness/timing/tune.h"
#include "tests/support/test.h"

TEST(the_interval_has_the_binomial_ranks)
{
    static const struct {
        size_t count;
        double low, high;
    } known[] = {{1, 1, 1},   {5, 1, 5},     {6, 1, 6},          {9, 2, 8},
                 {20, 6, 15}, {100, 40, 61}, {10000, 4902, 5099}};
    static double samples[10000];
    for (size_t k = 0; k < KP_COUNT(known); k++) {
        for (size_t i = 0; i < known[k].count; i++)
            samples[i] = (double)(known[k].count - i);
        const kp_estimate estimate = kp_estimate_median(samples, known[k].count);
        assert_near(estimate.median, ((double)known[k].count + 1) / 2, 0);
        assert_near(estimate.low, known[k].low, 0);
        assert_near(estimate.high, known[k].high, 0);
    }
}

/* Of a row that takes 200 us. */
static cJSON *roofline_with(kp_work work, kp_operands operands)
{
    cJSON *environment =
        cJSON_Parse("{\"l2_bytes\": 5e7, \"limits\": {\"copy_gb_s\": 1000, \"read_gb_s\": 2000, "
                    "\"write_gb_s\": 1500, \"fp32_per_s\": 1e13, \"exp_per_s\": 1e12, "
                    "\"tensor_tf32_per_s\": 1e14, \"tensor_f16_per_s\": 2e14}}");
    cJSON *time = cJSON_CreateObject();
    kp_add_roofline(time, 200, &work, operands, environment);
    cJSON_Delete(environment);
    return time;
}

static cJSON *roofline_of(kp_work work)
{
    return roofline_with(work, (kp_operands){KP_F32, false});
}

TEST(the_roofline_time_is_the_slowest_resource)
{
    cJSON *time = roofline_of((kp_work){.bytes = 2e8, .fp32 = 5e8});
    assert_string_equal(kp_json_text(time, "limit", ""), "bandwidth");
    assert_near(kp_json_number(time, "floor_us"), 100, 1e-9);
    assert_near(kp_json_number(time, "share"), 0.5, 1e-9);
    assert_near(kp_json_number(time, "gb_s"), 1000, 1e-9);
    cJSON_Delete(time);

    time = roofline_of((kp_work){.bytes = 1e6, .exps = 1.5e8});
    assert_string_equal(kp_json_text(time, "limit", ""), "exp");
    assert_near(kp_json_number(time, "share"), 0.75, 1e-9);
    cJSON_Delete(time);
}

TEST(products_count_on_tensor_cores_where_a_row_may_use_them)
{
    static const struct {
        double products;
        bool offered;
        kp_operands operands;
        const char *limit;
        double share;
    } known[] = {
        {1e9, true, {KP_F32, false}, "fp32", 0.5},
        {1e9, true, {KP_TF32, true}, "tensor_tf32", 0.05},
        {1e9, true, {KP_F16, false}, "tensor_f16", 0.025},
        {1e9, true, {KP_E4M3, false}, "tensor_fp8", 0.0125},
        /* An operation of the user's that says nothing of matrices. */
        {1e9, false, {KP_F16, false}, "fp32", 0.5},
        {1e9, false, {KP_F16, true}, "tensor_f16", 0.025},
        {2e10, false, {KP_F16, false}, "tensor_f16", 0.5},
        {2e10, false, {KP_F32, false}, "fp32", 10},
    };
    for (size_t k = 0; k < KP_COUNT(known); k++) {
        const kp_work work = {.bytes = 1e3,
                              .fp32 = known[k].products,
                              .matrix = known[k].offered ? known[k].products : 0};
        cJSON *time = roofline_with(work, known[k].operands);
        assert_string_equal(kp_json_text(time, "limit", ""), known[k].limit);
        assert_near(kp_json_number(time, "share"), known[k].share, 1e-9);
        cJSON_Delete(time);
    }
}

TEST(what_fits_in_l2_claims_no_share_of_bandwidth)
{
    cJSON *time = roofline_of((kp_work){.bytes = 4e7});
    assert_true(kp_json_flag(time, "fits_l2"));
    assert_null(kp_json_get(time, "share"));
    cJSON_Delete(time);
}

TEST(settings_start_with_the_default_and_cover_the_rest)
{
    kp_knob knobs[] = {KP_KNOB("a", 2, 1, 3), KP_KNOB("b", 4, 1, 2, 3), KP_KNOB("c", 1, 2)};
    const kp_impl impl = {.knobs = knobs, .knob_count = 3};
    static kp_setting settings[KP_MAX_SETTINGS];
    for (uint64_t seed = 0; seed < 8; seed++) {
        assert_int_equal(kp_list_settings(&impl, &(kp_setting){{0, 0, 2}}, seed, settings), 12);
        assert_true(settings[0].of[0] == 2 && settings[0].of[1] == 4);
        unsigned seen = 0;
        for (size_t i = 0; i < 12; i++) {
            assert_int_equal(settings[i].of[2], 2);
            seen |= 1U << (4 * (settings[i].of[0] - 1) + settings[i].of[1] - 1);
        }
        assert_int_equal(seen, 0xFFF);
    }
}

TEST(clear_losers_are_dropped)
{
    double times[] = {109, 100, 111, HUGE_VAL};
    assert_int_equal(kp_drop_losers(times, 4, 0.1), 2);
    assert_true(times[0] == 109 && times[2] == HUGE_VAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_has_the_binomial_ranks),
        cmocka_unit_test(the_roofline_time_is_the_slowest_resource),
        cmocka_unit_test(products_count_on_tensor_cores_where_a_row_may_use_them),
        cmocka_unit_test(what_fits_in_l2_claims_no_share_of_bandwidth),
        cmocka_unit_test(settings_start_with_the_default_and_cover_the_rest),
        cmocka_unit_test(clear_losers_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
