/* Events, the hold, the emptying of L2, and NVTX ranges. */
#include "harness/backend/cuda/cuda.h"
#include "harness/backend/cuda/kernels.h"

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

/* Long enough to queue a batch; short enough to lose under a profiler or CUDA_LAUNCH_BLOCKING. */
static const uint64_t HOLD_NANOSECONDS = 250000000;

static struct {
    const kp_backend *backend;
    cudaEvent_t marks[KP_MAX_MARKS];
    kp_blocking_flags *flags;
    void *sweep;
    size_t sweep_bytes;
    nvtxDomainHandle_t domain;
} timer;

static void hold(void)
{
    timer.flags->released = timer.flags->gave_up = 0;
    kp_cuda_ok(kp_launch_blocking_kernel(&timer.backend->context, timer.flags, HOLD_NANOSECONDS));
}

static bool release(void)
{
    timer.flags->released = 1;
    kp_cuda_ok((int)cudaStreamSynchronize(timer.backend->context.stream));
    return !timer.flags->gave_up;
}

/* By reading: writing would leave dirty lines, and bill the next kernel for their write-back. */
static void flush_l2(void)
{
    double bytes = 0;
    kp_cuda_ok(kp_launch_probe(&timer.backend->context, KP_PROBE_READ, timer.sweep,
                               timer.sweep_bytes, &bytes));
}

static void poison_shared(uint8_t poison)
{
    kp_cuda_ok(kp_launch_poison_shared(&timer.backend->context, poison));
}

static void mark(int number)
{
    kp_cuda_ok((int)cudaEventRecord(timer.marks[number], timer.backend->context.stream));
}

static double microseconds(int from, int to)
{
    float milliseconds = 0;
    kp_cuda_ok((int)cudaEventElapsedTime(&milliseconds, timer.marks[from], timer.marks[to]));
    return 1e3 * (double)milliseconds;
}

static bool record(kp_launcher launch, void *closure, cJSON *kernels)
{
    return kp_cuda_record(&timer.backend->context, launch, closure, kernels);
}

static void measure_limits(cJSON *limits)
{
    kp_cuda_measure_limits(timer.backend, limits);
}

static void push_range(const char *name)
{
    const nvtxEventAttributes_t range = {.version = NVTX_VERSION,
                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message.ascii = name};
    nvtxDomainRangePushEx(timer.domain, &range);
}

static void pop_range(void)
{
    nvtxDomainRangePop(timer.domain);
}

const kp_gpu *kp_cuda_timer_open(const kp_backend *backend)
{
    static const kp_gpu gpu = {
        .block_stream = hold,
        .release = release,
        .flush_l2 = flush_l2,
        .poison_shared = poison_shared,
        .mark = mark,
        .microseconds = microseconds,
        .throttled = kp_monitor_throttled,
        .record = record,
        .measure_limits = measure_limits,
        .push_range = push_range,
        .pop_range = pop_range,
    };
    timer.backend = backend;
    timer.domain = nvtxDomainCreateA("kernproof");
    timer.sweep_bytes = (2 * (size_t)backend->device.l2_bytes + 0xFFFF) & ~(size_t)0xFFFF;
    void *flags = NULL;
    bool ok = kp_cuda_ok((int)cudaHostAlloc(&flags, sizeof *timer.flags, cudaHostAllocMapped)) &&
              kp_cuda_ok((int)cudaMalloc(&timer.sweep, timer.sweep_bytes));
    for (int i = 0; ok && i < KP_MAX_MARKS; i++)
        ok = kp_cuda_ok((int)cudaEventCreate(&timer.marks[i]));
    if (!ok)
        return NULL;
    timer.flags = flags;

    /* A kernel's first launch loads its module, which would wait for a held stream. */
    backend->fill(timer.sweep, 0, timer.sweep_bytes);
    flush_l2();
    return &gpu;
}
