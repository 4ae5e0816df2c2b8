#include "harness/check/launcher.h"

#include "harness/support/clock.h"

/* A launcher that waits costs this much, so the first try is short. The second is for a host that
 * was merely busy. */
static const double BLOCK_SECONDS[] = {0.01, 0.1};
/* A stream that was joined is never this late, and a disturbance does not come so often in a row.
 */
static const double SURELY_LATE_US = 10;
enum { LATE_IN_A_ROW = 4 };

bool kp_launcher_joins(kp_trial *trial, kp_span span)
{
    const bool late = span.late_us > fmin(span.us, SURELY_LATE_US);
    trial->late_launches = late ? trial->late_launches + 1 : 0;
    return trial->late_launches < LATE_IN_A_ROW ||
           kp_trial_end(trial, KP_FAIL,
                        "its work on another stream runs %.1f us past the end of its own: join "
                        "that stream with an event, or launch and copy on context->stream",
                        span.late_us);
}

static bool launch_blocked(kp_trial *trial, uint8_t poison, double seconds)
{
    const kp_gpu *gpu = trial->fixture->buffers.backend->gpu;
    kp_trial_prepare(trial, poison, KP_FORWARD);
    gpu->block_stream(seconds);
    gpu->start_sample(0, false);
    const kp_status status = kp_trial_launch(trial);
    const bool legacy = trial->stream == KP_OWN_STREAM && gpu->legacy_stream_is_used();
    gpu->end_sample(0);
    const double start = kp_now();
    trial->waits = !gpu->release();
    trial->seconds = kp_now() - start;
    if (legacy && !trial->waits)
        trial->stream = KP_LEGACY_STREAM;
    return kp_trial_synchronize(trial, status) &&
           (trial->waits || kp_launcher_joins(trial, gpu->span(0)));
}

bool kp_launcher_observe(kp_trial *trial, uint8_t poison)
{
    if (!launch_blocked(trial, poison, BLOCK_SECONDS[0]) ||
        (trial->waits && !launch_blocked(trial, poison, BLOCK_SECONDS[1])))
        return false;
    /* Once more, for the time that it takes. */
    return !trial->waits || kp_trial_run(trial, poison, KP_FORWARD);
}

static bool capture_on(kp_trial *trial, kp_stream_kind stream, bool *escaped)
{
    kp_buffers *buffers = &trial->fixture->buffers;
    const kp_gpu *gpu = buffers->backend->gpu;
    trial->stream = stream;
    gpu->use_stream(stream);
    kp_buffers_poison(buffers, trial->workspace_bytes, KP_POISON_NAN);
    const uint64_t before = kp_buffers_digest(buffers);
    cJSON_Delete(trial->kernels);
    trial->kernels = gpu->capture(kp_trial_launch, trial);
    if (!kp_trial_synchronize(trial, KP_OK))
        return false;
    *escaped = kp_buffers_digest(buffers) != before;
    return true;
}

static bool stays_on_stream(kp_trial *trial)
{
    /* Under a capture, its CUDA calls would fail, and many launchers answer that by exiting. */
    if (trial->waits || trial->stream == KP_LEGACY_STREAM)
        return true;
    bool escaped = false;
    if (!capture_on(trial, KP_OWN_STREAM, &escaped) ||
        (escaped && !capture_on(trial, KP_PER_THREAD_STREAM, &escaped)))
        return false;
    return !escaped || kp_trial_end(trial, KP_FAIL, KP_OTHER_STREAM);
}

bool kp_launcher_check_streams(kp_trial *trial)
{
    bool passes = stays_on_stream(trial);
    while (passes && trial->late_launches && !trial->waits)
        passes = launch_blocked(trial, KP_POISON_NAN, BLOCK_SECONDS[1]);
    return passes;
}
