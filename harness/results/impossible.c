#include "harness/results/impossible.h"

#include <math.h>
#include <string.h>

/* Shares of the roofline past which a time is not believed. */
static const double STREAMING_SHARE = 1.5;
/* L2 and L1 serve more than DRAM does, and atomics can be combined before they are issued. */
static const double ON_CHIP_SHARE = 4;
/* Tensor cores multiply narrow types far faster than the rates that are measured. */
static const double TENSOR_CORE_SHARE = 32;

double kp_peak_gb_s(const cJSON *environment)
{
    const cJSON *limits = kp_json_get(environment, "limits");
    return fmax(kp_json_number(limits, "copy_gb_s"),
                fmax(kp_json_number(limits, "read_gb_s"), kp_json_number(limits, "write_gb_s")));
}

/* What L2 holds at the end of a launch need not have reached DRAM. */
static double greatest_bandwidth_share(double bytes, double l2_bytes)
{
    const double through_dram = 1 - l2_bytes / bytes;
    if (isnan(through_dram))
        return STREAMING_SHARE;
    return STREAMING_SHARE / fmax(through_dram, STREAMING_SHARE / ON_CHIP_SHARE);
}

static bool may_use_tensor_cores(const cJSON *row, const char *limit)
{
    const bool true_fp32 =
        strcmp(kp_json_text(kp_json_get(row, "params"), "dtype", ""), "f32") == 0 &&
        strcmp(kp_json_text(row, "verdict", ""), "pass") == 0;
    return strcmp(limit, "fp32") == 0 && !true_fp32;
}

bool kp_time_is_impossible(const cJSON *row, const cJSON *environment)
{
    const cJSON *time = kp_json_get(row, "time");
    if (kp_json_flag(time, "fits_l2"))
        return false;
    const char *limit = kp_json_text(time, "limit", "bandwidth");
    const double median_us = kp_json_number(time, "median_us");
    const double share = kp_json_number(time, "floor_us") / median_us;
    const bool streaming = strcmp(limit, "bandwidth") == 0;
    if (!streaming &&
        share > (may_use_tensor_cores(row, limit) ? TENSOR_CORE_SHARE : ON_CHIP_SHARE))
        return true;

    const double peak_gb_s = kp_peak_gb_s(environment);
    const double of_bandwidth = streaming ? share : kp_json_number(time, "gb_s") / peak_gb_s;
    const double bytes = of_bandwidth * peak_gb_s * 1e3 * median_us;
    return of_bandwidth > greatest_bandwidth_share(bytes, kp_json_number(environment, "l2_bytes"));
}
