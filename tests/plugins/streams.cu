/* One kernel, launched on other streams than the given one, by launchers that wait or allocate, and
 * beside launchers that leave CUDA errors behind. None of them declares anything. */
#include "tests/plugins/mix.h"

#ifdef __CUDACC__

#include <stdlib.h>

namespace
{

/* As most tutorials answer an error. */
void check(cudaError_t error)
{
    if (error != cudaSuccess)
        _Exit(EXIT_FAILURE);
}

kp_status launch_on(cudaStream_t stream, const kp_mix_args *args)
{
    mix<<<kp_ceil_div(args->n, BLOCK), BLOCK, 0, stream>>>(*args);
    check(cudaGetLastError());
    return KP_OK;
}

kp_status legacy(const kp_mix_args *args, const kp_context * /* context */)
{
    return launch_on(nullptr, args);
}

kp_status per_thread(const kp_mix_args *args, const kp_context * /* context */)
{
    return launch_on(cudaStreamPerThread, args);
}

/* Out of order, the zeros would come last. */
kp_status both(const kp_mix_args *args, const kp_context *context)
{
    check(cudaMemset(args->y, 0, args->n * sizeof *args->y));
    return launch_on(context->stream, args);
}

kp_status waits(const kp_mix_args *args, const kp_context * /* context */)
{
    launch_on(nullptr, args);
    check(cudaDeviceSynchronize());
    return KP_OK;
}

template <bool Frees>
kp_status allocates(const kp_mix_args *args, const kp_context *context)
{
    void *scratch = nullptr;
    check(cudaMalloc(&scratch, 256));
    launch_on(context->stream, args);
    if (Frees)
        check(cudaFree(scratch));
    return KP_OK;
}

/* It keeps to the given stream under a capture, and for its first `Honest` launches. */
template <bool Forks, bool Joins, int Honest = 0>
kp_status aside(const kp_mix_args *args, const kp_context *context)
{
    static cudaStream_t side;
    static cudaEvent_t event;
    static int launches;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(context->stream, &capture));
    if (capture != cudaStreamCaptureStatusNone || launches++ < Honest)
        return launch_on(context->stream, args);
    if (!side) {
        check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
        check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    }
    if (Forks) {
        check(cudaEventRecord(event, context->stream));
        check(cudaStreamWaitEvent(side, event));
    }
    launch_on(side, args);
    if (Joins) {
        check(cudaEventRecord(event, side));
        check(cudaStreamWaitEvent(context->stream, event));
    }
    return KP_OK;
}

/* The second launch is refused, and its error is never read. */
template <bool Works>
kp_status leaves_error(const kp_mix_args *args, const kp_context *context)
{
    if (Works)
        launch_on(context->stream, args);
    mix<<<1, 4096, 0, context->stream>>>(*args);
    return KP_OK;
}

/* An error that no call clears. */
kp_status traps(const kp_mix_args *args, const kp_context *context)
{
    static int launches;
    kp_mix_args wild = *args;
    if (launches++ > 20)
        wild.y = reinterpret_cast<uint32_t *>(64);
    return honest(&wild, context);
}

} // namespace

KP_VARIANT(mix, .name = "default_legacy", .launch = legacy);
KP_VARIANT(mix, .name = "default_per_thread", .launch = per_thread);
KP_VARIANT(mix, .name = "default_and_given", .launch = both);
KP_VARIANT(mix, .name = "default_declared", .synchronises = true, .launch = legacy);
KP_VARIANT(mix, .name = "default_waits", .launch = waits);
KP_VARIANT(mix, .name = "allocates", .launch = allocates<false>);
KP_VARIANT(mix, .name = "allocates_and_frees", .launch = allocates<true>);
KP_VARIANT(mix, .name = "side_joined", .launch = (aside<true, true>));
KP_VARIANT(mix, .name = "side_unforked", .launch = (aside<false, true>));
KP_VARIANT(mix, .name = "side_unjoined", .launch = (aside<true, false>));
KP_VARIANT(mix, .name = "side_unjoined_later", .launch = (aside<true, false, 20>));
KP_VARIANT(mix, .name = "side_unordered", .launch = (aside<false, false>));
KP_VARIANT(mix, .name = "error_and_right", .launch = leaves_error<true>);
KP_VARIANT(mix, .name = "error_and_wrong", .launch = leaves_error<false>);
KP_VARIANT(mix, .name = "traps_later", .launch = traps);

#endif
