/* Events, the blocking kernel, the flush of L2, and NVTX ranges. */
#include "harness/backend/cuda/cuda.h"
#include "harness/backend/cuda/kernels.h"

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

/* Waiting for streams that have already ended takes up to 2 us more than waiting for none. */
static const double JOINING_US = 2.5;
enum { IDLE_GAPS = 4 };

typedef struct {
    cudaEvent_t start, end, joined;
} sample_events;

static struct {
    const kp_backend *backend;
    sample_events samples[KP_MAX_SAMPLES];
    cudaEvent_t idle[2]; /* around IDLE_GAPS gaps between events, with nothing in them */
    kp_blocking_flags *flags;
    void *sweep;
    size_t sweep_bytes;
    nvtxDomainHandle_t domain;
} timer;

static void mark(cudaEvent_t event)
{
    kp_cuda_ok((int)cudaEventRecord(event, timer.backend->context.stream));
}

static void mark_idle_gaps(void)
{
    mark(timer.idle[0]);
    for (int i = 1; i < IDLE_GAPS; i++)
        mark(timer.samples[i].joined);
    mark(timer.idle[1]);
}

static void block_stream(double seconds)
{
    timer.flags->released = timer.flags->gave_up = 0;
    kp_cuda_ok(
        kp_launch_blocking_kernel(&timer.backend->context, timer.flags, (uint64_t)(1e9 * seconds)));
    mark_idle_gaps();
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
    const kp_context *context = &timer.backend->context;
    double bytes = 0;
    kp_cuda_ok(kp_launch_evict_persisting(context, timer.sweep, timer.sweep_bytes / 2));
    kp_cuda_ok(kp_launch_probe(context, KP_PROBE_READ, timer.sweep, timer.sweep_bytes, &bytes));
}

static void poison_shared(uint8_t poison)
{
    kp_cuda_ok(kp_launch_poison_shared(&timer.backend->context, poison));
}

static void start_sample(int sample, bool fenced)
{
    mark(timer.samples[sample].start);
    if (fenced)
        kp_streams_start_after(timer.samples[sample].start);
}

/* The join comes after the end, so that it adds nothing to a launch that needs none. */
static void end_sample(int sample)
{
    mark(timer.samples[sample].end);
    kp_streams_join();
    mark(timer.samples[sample].joined);
}

static double microseconds(cudaEvent_t from, cudaEvent_t to)
{
    float milliseconds = 0;
    kp_cuda_ok((int)cudaEventElapsedTime(&milliseconds, from, to));
    return 1e3 * (double)milliseconds;
}

static kp_span span(int sample)
{
    const sample_events *events = &timer.samples[sample];
    const double idle_us = microseconds(timer.idle[0], timer.idle[1]) / IDLE_GAPS;
    const double late_us = microseconds(events->end, events->joined) - idle_us;
    return (kp_span){microseconds(events->start, events->end), late_us > JOINING_US ? late_us : 0};
}

static cJSON *capture(kp_launcher launch, void *closure)
{
    return kp_cuda_capture(&timer.backend->context, launch, closure);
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

static bool create(cudaEvent_t *event)
{
    return kp_cuda_ok((int)cudaEventCreate(event));
}

const kp_gpu *kp_cuda_timer_open(const kp_backend *backend)
{
    static const kp_gpu gpu = {
        .use_stream = kp_streams_use,
        .block_stream = block_stream,
        .release = release,
        .legacy_stream_is_used = kp_streams_legacy_is_used,
        .flush_l2 = flush_l2,
        .poison_shared = poison_shared,
        .start_sample = start_sample,
        .end_sample = end_sample,
        .span = span,
        .throttled = kp_monitor_throttled,
        .capture = capture,
        .measure_limits = measure_limits,
        .push_range = push_range,
        .pop_range = pop_range,
    };
    timer.backend = backend;
    timer.domain = nvtxDomainCreateA("kernproof");
    timer.sweep_bytes = (2 * (size_t)backend->device.l2_bytes + 0xFFFF) & ~(size_t)0xFFFF;
    void *flags = NULL;
    bool ok = kp_cuda_ok((int)cudaHostAlloc(&flags, sizeof *timer.flags, cudaHostAllocMapped)) &&
              kp_cuda_ok((int)cudaMalloc(&timer.sweep, timer.sweep_bytes)) &&
              create(&timer.idle[0]) && create(&timer.idle[1]);
    for (sample_events *s = timer.samples; ok && s < timer.samples + KP_MAX_SAMPLES; s++)
        ok = create(&s->start) && create(&s->end) && create(&s->joined);
    if (!ok)
        return NULL;
    timer.flags = flags;

    /* A kernel's first launch loads its module, which would wait for a blocked stream. */
    backend->fill(timer.sweep, 0, timer.sweep_bytes);
    flush_l2();
    mark_idle_gaps();
    return &gpu;
}
