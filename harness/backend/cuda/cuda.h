/* The back end that runs on a GPU: what this folder's files share. */
#ifndef HARNESS_BACKEND_CUDA_CUDA_H
#define HARNESS_BACKEND_CUDA_CUDA_H

#include "harness/backend/backend.h"

/* Keeps the first CUDA error for `finish`. Returns whether there was none. */
bool kp_cuda_ok(int status);

/* The timer needs a back end that is open. Null if it cannot be set up. */
const kp_gpu *kp_cuda_timer_open(const kp_backend *backend);

/* Sets the context's stream, now and at each kp_streams_use. `environment` may be null. */
bool kp_streams_open(kp_context *context, cJSON *environment);
void kp_streams_use(kp_stream_kind kind);
bool kp_streams_legacy_is_used(void);
/* On the GPU, with no wait on the host: later work on every stream waits for this cudaEvent_t; and
 * the context's stream waits for all earlier work. */
void kp_streams_start_after(void *event);
void kp_streams_join(void);

cJSON *kp_cuda_capture(const kp_context *context, kp_launcher launch, void *closure);
void kp_cuda_measure_limits(const kp_backend *backend, cJSON *limits);

/* What NVML tells, where the driver has it. Call the first before CUDA makes its context, so that
 * any process that it finds is another one. */
void kp_monitor_open(const char *pci_bus_id, cJSON *environment);
bool kp_monitor_throttled(void);
/* The present sm_clock_mhz and memory_clock_mhz. */
void kp_monitor_add_clocks(cJSON *object);

#endif
