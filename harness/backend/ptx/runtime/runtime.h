/* The harness's side of the stand-in for the CUDA runtime: one device, and the calls that reach it.
 */
#ifndef HARNESS_BACKEND_PTX_RUNTIME_RUNTIME_H
#define HARNESS_BACKEND_PTX_RUNTIME_RUNTIME_H

#include "harness/backend/ptx/costs/meter.h"
#include "harness/backend/ptx/standin/host.h"

typedef struct {
    ptx_device device;
    ptx_host host;
    ptx_meter meter;
    kp_error refusal; /* why the last launch that a GPU would refuse was refused */
} ptx_runtime;

/* The process's one runtime, which describes itself as this device. */
ptx_runtime *ptx_runtime_open(const kp_device *about, size_t memory_bytes);

/* Forgets the last run, and makes these the tensors. */
void ptx_runtime_begin(const kp_region *regions, size_t count);

#endif
