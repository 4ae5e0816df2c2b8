/* What a run learns from the driver about the GPU's other users and its clocks. */
#include "harness/backend/cuda/cuda.h"
#include "harness/support/json.h"
#include "tests/harness/mock_nvml.h"
#include "tests/support/test.h"

TEST(another_process_is_noted)
{
    cJSON *environment = cJSON_CreateObject();
    mock_nvml_set(0, 0);
    kp_monitor_open("", environment);
    assert_null(kp_json_get(environment, "notes"));

    mock_nvml_set(1, 0);
    kp_monitor_open("", environment);
    const cJSON *note = cJSON_GetArrayItem(kp_json_get(environment, "notes"), 0);
    assert_non_null(note);
    assert_contains(cJSON_GetStringValue(note), "Another process is using this GPU");
    cJSON_Delete(environment);
}

TEST(a_power_cap_is_throttling_and_idleness_is_not)
{
    enum { IDLE = 1, POWER_CAP = 4 };
    kp_monitor_open("", NULL);
    mock_nvml_set(0, IDLE);
    assert_false(kp_monitor_throttled());
    mock_nvml_set(0, POWER_CAP);
    assert_true(kp_monitor_throttled());
}

TEST(the_clocks_under_load_are_the_present_ones)
{
    cJSON *limits = cJSON_CreateObject();
    kp_monitor_open("", NULL);
    kp_monitor_add_clocks(limits);
    assert_near(kp_json_number(limits, "sm_clock_mhz"), 1200, 0);
    assert_near(kp_json_number(limits, "memory_clock_mhz"), 3200, 0);
    cJSON_Delete(limits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_process_is_noted),
        cmocka_unit_test(a_power_cap_is_throttling_and_idleness_is_not),
        cmocka_unit_test(the_clocks_under_load_are_the_present_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
