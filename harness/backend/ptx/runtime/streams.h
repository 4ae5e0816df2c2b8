/* The order that streams and events put work in, as a vector clock for each. A handle is CUDA's:
 * null is the legacy default stream. */
#ifndef HARNESS_BACKEND_PTX_RUNTIME_STREAMS_H
#define HARNESS_BACKEND_PTX_RUNTIME_STREAMS_H

#include "harness/backend/ptx/hazards/checker.h"

/* The stream of kp_context. */
void *ptx_harness_stream(void);

/* Starts a run. */
void ptx_streams_reset(void);
/* Whether all work of the run comes before whatever the harness's stream gets next. */
bool ptx_streams_are_joined(void);

/* Null if there are too many. */
void *ptx_create_stream(bool blocking);
bool ptx_stream_blocks(void *handle);
void ptx_destroy_stream(void *handle);
/* Adds an operation. Gives the stream's number, and what is complete when the operation is. */
const ptx_stream_clock *ptx_enqueue(void *handle, uint32_t *number);

void *ptx_create_event(void);
void ptx_record_event(void *event, void *handle);
void ptx_wait_event(void *handle, void *event);
/* For a null event, the host waits for everything. */
void ptx_synchronize(void *event);

#endif
