/* Which stream the harness works on, and the ordering of all the others against it. */
#include "harness/backend/cuda/cuda.h"
#include "harness/support/clock.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

/* An event on an idle stream takes microseconds. */
static const double IDLE_SECONDS = 0.005;

static struct {
    kp_context *context;
    cudaStream_t of[KP_STREAM_KINDS];
    cudaStream_t idle;
    cudaEvent_t event;
    CUcontext all;
    /* From CUDA 12.5 on. The runtime has no counterparts. */
    CUresult (*record_all)(CUcontext, CUevent);
    CUresult (*all_wait)(CUcontext, CUevent);
} streams;

static bool find_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    CUresult (*current)(CUcontext *) = NULL;
    if (!library)
        return false;
    *(void **)&current = dlsym(library, "cuCtxGetCurrent");
    *(void **)&streams.record_all = dlsym(library, "cuCtxRecordEvent");
    *(void **)&streams.all_wait = dlsym(library, "cuCtxWaitEvent");
    return current && streams.record_all && streams.all_wait &&
           current(&streams.all) == CUDA_SUCCESS;
}

bool kp_streams_open(kp_context *context, cJSON *environment)
{
    streams.context = context;
    streams.of[KP_LEGACY_STREAM] = cudaStreamLegacy;
    streams.of[KP_PER_THREAD_STREAM] = cudaStreamPerThread;
    /* Neither is a non-blocking stream, so both keep their order with the legacy default stream. */
    if (!kp_cuda_ok((int)cudaStreamCreate(&streams.of[KP_OWN_STREAM])) ||
        !kp_cuda_ok((int)cudaStreamCreate(&streams.idle)) ||
        !kp_cuda_ok((int)cudaEventCreateWithFlags(&streams.event, cudaEventDisableTiming)))
        return false;
    context->stream = streams.of[KP_OWN_STREAM];
    if (!find_driver() && environment) {
        kp_strings notes = {0};
        kp_json_strings(environment, "notes", &notes);
        kp_strings_add(&notes, "This driver is older than CUDA 12.5, so work that a launcher "
                               "leaves on a side stream may escape the timer.");
        kp_json_set(environment, "notes", kp_json_from_strings(&notes));
        kp_strings_free(&notes);
    }
    return true;
}

void kp_streams_use(kp_stream_kind kind)
{
    if (streams.context->stream != streams.of[kind])
        kp_cuda_ok((int)cudaStreamSynchronize(streams.context->stream));
    streams.context->stream = streams.of[kind];
    /* An access-policy window that one variant left on the stream is not the next one's. A GPU that
     * refuses this has no such windows. */
    const cudaStreamAttrValue no_window = {0};
    cudaStreamSetAttribute(streams.of[kind], cudaStreamAttributeAccessPolicyWindow, &no_window);
    cudaGetLastError();
}

/* The idle stream waits for the legacy stream's work, which waits for the blocked stream. */
bool kp_streams_legacy_is_used(void)
{
    kp_cuda_ok((int)cudaEventRecord(streams.event, streams.idle));
    const double end = kp_now() + IDLE_SECONDS;
    for (bool last = false; !last;) {
        last = kp_now() > end;
        if (cudaEventQuery(streams.event) != cudaErrorNotReady)
            return false;
    }
    return true;
}

void kp_streams_start_after(void *event)
{
    if (streams.all)
        streams.all_wait(streams.all, event);
}

void kp_streams_join(void)
{
    if (streams.all && streams.record_all(streams.all, streams.event) == CUDA_SUCCESS)
        kp_cuda_ok((int)cudaStreamWaitEvent(streams.context->stream, streams.event, 0));
}
