#include "harness/summary/facts.h"

#include "harness/format/units.h"

const kp_fact kp_environment_facts[] = {
    {"gpu", "GPU", "", 0},
    {"gpu_uuid", "Card", "", 0},
    {"backend", "Back end", "", 0},
    {"sm", "Architecture (sm)", "", 0},
    {"multiprocessors", "Multiprocessors", "", 0},
    {"l2_bytes", "L2 cache", " MiB", 0x1p20},
    {"memory_bytes", "Memory", " GiB", 0x1p30},
    {"sm_clock_mhz", "SM clock", " MHz", 1},
    {"memory_clock_mhz", "Memory clock", " MHz", 1},
    {"power_limit_w", "Power limit", " W", 1},
    {"driver", "Driver", "", 0},
    {"cuda_runtime", "CUDA runtime", "", 0},
    {"compiler", "Compiler", "", 0},
    {"kernproof", "kernproof", "", 0},
    {"commit", "Commit", "", 0},
    {"utc", "Started", "", 0},
    {"wall_s", "Wall time", " s", 1},
    {"suite", "Suite", "", 0},
    {"seed", "Seed", "", 0},
    {0},
};

const kp_fact kp_limit_facts[] = {
    {"read_gb_s", "Read", " GB/s", 1},
    {"write_gb_s", "Write", " GB/s", 1},
    {"copy_gb_s", "Copy", " GB/s", 1},
    {"fp32_per_s", "fp32", " trillion a second", 1e12},
    {"fp64_per_s", "fp64", " trillion a second", 1e12},
    {"tensor_tf32_per_s", "Tensor cores, tf32", " trillion a second", 1e12},
    {"tensor_f16_per_s", "Tensor cores, f16", " trillion a second", 1e12},
    {"tensor_bf16_per_s", "Tensor cores, bf16", " trillion a second", 1e12},
    {"tensor_fp64_per_s", "Tensor cores, fp64", " trillion a second", 1e12},
    {"exp_per_s", "exp", " trillion a second", 1e12},
    {"gathers_per_s", "Gathers", " billion a second", 1e9},
    {"atomics_per_s", "Atomics", " billion a second", 1e9},
    {"launch_us", "Empty launch", " µs", 1},
    {"sm_clock_mhz", "SM clock under load", " MHz", 1},
    {"memory_clock_mhz", "Memory clock under load", " MHz", 1},
    {0},
};

char *kp_fact_text(const kp_fact *fact, const cJSON *object)
{
    const cJSON *value = kp_json_get(object, fact->key);
    if (!value || cJSON_IsNull(value))
        return NULL;
    if (fact->divisor == 0)
        return kp_json_scalar_text(value);
    return kp_format("%s%s", kp_show_number(kp_json_number(object, fact->key) / fact->divisor).text,
                     fact->unit);
}
