#include "harness/timing/roofline.h"

#include "harness/results/impossible.h"
#include "harness/support/memory.h"

void kp_add_roofline(cJSON *time, double median_us, const kp_work *work, const cJSON *environment)
{
    const cJSON *limits = kp_json_get(environment, "limits");
    const struct {
        const char *name;
        double seconds;
    } resources[] = {
        {"bandwidth", work->bytes / (kp_peak_gb_s(environment) * 1e9)},
        {"fp32", work->fp32 / kp_json_number(limits, "fp32_per_s")},
        {"fp64", work->fp64 / kp_json_number(limits, "fp64_per_s")},
        {"exp", work->exps / kp_json_number(limits, "exp_per_s")},
        {"gathers", work->gathers / kp_json_number(limits, "gathers_per_s")},
        {"atomics", work->atomics / kp_json_number(limits, "atomics_per_s")},
    };
    size_t slowest = 0;
    for (size_t i = 1; i < KP_COUNT(resources); i++)
        if (resources[i].seconds > resources[slowest].seconds)
            slowest = i;

    const double roofline_us = 1e6 * resources[slowest].seconds;
    const bool fits_l2 = work->bytes <= kp_json_number(environment, "l2_bytes");
    kp_json_set_figure(time, "floor_us", roofline_us);
    cJSON_AddStringToObject(time, "limit", resources[slowest].name);
    /* What fits in L2 need never reach DRAM while it is timed. */
    if (slowest != 0 || !fits_l2)
        kp_json_set_figure(time, "share", roofline_us / median_us);
    kp_json_set_figure(time, "gb_s", work->bytes / median_us / 1e3);
    cJSON_AddBoolToObject(time, "fits_l2", fits_l2);
}
