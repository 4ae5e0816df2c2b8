/* Streams and events. Work is done when it is queued; they only tell the hazard checks its order.
 */
#include "harness/backend/ptx/standin/standin.h"

void standin_wait_for(cudaStream_t stream)
{
    void *event = kp_ptx_host->create_event();
    kp_ptx_host->record(event, stream);
    kp_ptx_host->synchronize(event);
    free(event);
}

cudaError_t cudaDeviceSynchronize(void)
{
    STANDIN_NEEDS_HOST();
    kp_ptx_host->synchronize(NULL);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    STANDIN_NEEDS_HOST();
    *pStream = kp_ptx_host->create_stream(!(flags & cudaStreamNonBlocking));
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    return cudaStreamCreateWithFlags(pStream, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority)
{
    (void)priority;
    return cudaStreamCreateWithFlags(pStream, flags);
}

cudaError_t cudaStreamGetFlags(cudaStream_t hStream, unsigned *flags)
{
    STANDIN_NEEDS_HOST();
    *flags = kp_ptx_host->stream_blocks(hStream) ? cudaStreamDefault : cudaStreamNonBlocking;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    if (leastPriority)
        *leastPriority = 0;
    if (greatestPriority)
        *greatestPriority = -5;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    STANDIN_NEEDS_HOST();
    kp_ptx_host->destroy_stream(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    STANDIN_NEEDS_HOST();
    standin_wait_for(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return cudaStreamSynchronize(stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    (void)flags;
    if (!event)
        return standin_result(cudaErrorInvalidResourceHandle);
    kp_ptx_host->wait(stream, event);
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus)
{
    (void)stream;
    *pCaptureStatus = cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

STANDIN_IGNORES(cudaStreamSetAttribute)

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData)
{
    STANDIN_NEEDS_HOST();
    kp_ptx_host->enqueue(stream);
    fn(userData);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    STANDIN_NEEDS_HOST();
    *event = kp_ptx_host->create_event();
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    (void)flags;
    return cudaEventCreate(event);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    if (!event)
        return standin_result(cudaErrorInvalidResourceHandle);
    kp_ptx_host->record(event, stream);
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    (void)flags;
    return cudaEventRecord(event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    if (!event)
        return standin_result(cudaErrorInvalidResourceHandle);
    kp_ptx_host->synchronize(event);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return cudaEventSynchronize(event);
}

/* Nothing is timed here. It is not zero, as callers divide by it. */
cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    *ms = 1;
    return start && end ? cudaSuccess : standin_result(cudaErrorInvalidResourceHandle);
}
