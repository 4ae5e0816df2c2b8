/* What a launcher does on a GPU besides queueing work on the stream that it is given. */
#ifndef HARNESS_CHECK_LAUNCHER_H
#define HARNESS_CHECK_LAUNCHER_H

#include "harness/check/trial.h"

/* Each returns whether the trial still passes. */

/* As kp_trial_run, but behind the blocking kernel. That shows whether the launcher waits for the
 * GPU, uses the legacy default stream, or leaves work running; it sets `waits` and `stream`. */
bool kp_launcher_observe(kp_trial *trial, uint8_t poison);

/* Then captures a launch without running it, to list its kernels. Whatever changes all the same was
 * sent to another stream, which only the per-thread default stream may be. A launch that left work
 * running is repeated, until it is clear whether that was chance. */
bool kp_launcher_check_streams(kp_trial *trial);

/* Takes each sample that was queued behind the blocking kernel, and fails a variant whose side
 * streams keep running past the end of its own. */
bool kp_launcher_joins(kp_trial *trial, kp_span span);

#endif
