/* The rates of the roofline, measured as rows are: by events, behind the blocking kernel. */
#include "harness/backend/cuda/cuda.h"
#include "harness/backend/cuda/kernels.h"
#include "harness/support/statistics.h"

enum { SAMPLES = 7 };

static const char *const names[KP_PROBE_COUNT] = {
    [KP_PROBE_EMPTY] = "launch_us",
    [KP_PROBE_WRITE] = "write_gb_s",
    [KP_PROBE_READ] = "read_gb_s",
    [KP_PROBE_COPY] = "copy_gb_s",
    [KP_PROBE_FP32] = "fp32_per_s",
    [KP_PROBE_FP64] = "fp64_per_s",
    [KP_PROBE_EXP] = "exp_per_s",
    [KP_PROBE_GATHERS] = "gathers_per_s",
    [KP_PROBE_ATOMICS] = "atomics_per_s",
    [KP_PROBE_TF32] = "tensor_tf32_per_s",
    [KP_PROBE_F16] = "tensor_f16_per_s",
    [KP_PROBE_BF16] = "tensor_bf16_per_s",
    [KP_PROBE_FP64_MATRIX] = "tensor_fp64_per_s",
};

/* NVML is asked while the probe runs. The highest clocks that it reports would hide a lock. */
static void add_loaded_clocks(const kp_backend *backend, void *data, size_t bytes, cJSON *limits)
{
    double amount = 0;
    for (int i = 0; i < SAMPLES; i++)
        kp_cuda_ok(kp_launch_probe(&backend->context, KP_PROBE_FP32, data, bytes, &amount));
    kp_monitor_add_clocks(limits);
}

void kp_cuda_measure_limits(const kp_backend *backend, cJSON *limits)
{
    /* Far more than L2 holds, so that what stays behind in it does not count. */
    size_t bytes = (size_t)4 << 30;
    while (bytes > backend->capacity / 2)
        bytes /= 2;
    void *data = backend->arena(bytes);
    const kp_gpu *gpu = backend->gpu;
    for (kp_probe probe = KP_PROBE_EMPTY; data && probe < KP_PROBE_COUNT; probe++) {
        double amount = 0;
        kp_cuda_ok(kp_launch_probe(&backend->context, probe, data, bytes, &amount));
        if (amount == 0)
            continue;
        gpu->block_stream(KP_BLOCK_SECONDS);
        for (int i = 0; i < SAMPLES; i++) {
            gpu->flush_l2();
            gpu->start_sample(i, true);
            kp_cuda_ok(kp_launch_probe(&backend->context, probe, data, bytes, &amount));
            gpu->end_sample(i);
        }
        gpu->release();

        double samples[SAMPLES];
        for (int i = 0; i < SAMPLES; i++)
            samples[i] = gpu->span(i).us;
        const double us = kp_estimate_time(samples, SAMPLES).median;
        const double unit = probe <= KP_PROBE_COPY ? 1e-3 : 1e6;
        kp_json_set_figure(limits, names[probe], probe == KP_PROBE_EMPTY ? us : amount / us * unit);
    }
    if (data)
        add_loaded_clocks(backend, data, bytes, limits);
}
