/* Gathers the tallies of a variant's launches into a row's "costs". */
#ifndef HARNESS_BACKEND_PTX_COSTS_METER_H
#define HARNESS_BACKEND_PTX_COSTS_METER_H

#include "harness/backend/ptx/executor/launch.h"

typedef struct ptx_metered_kernel ptx_metered_kernel;

/* Start it zeroed. */
typedef struct {
    bool on;
    ptx_metered_kernel *kernels;
    size_t count;
} ptx_meter;

/* Runs the launch, and counts its costs if the meter is on. */
void ptx_meter_run(ptx_meter *meter, ptx_launch launch);

/* Turns the meter off, and clears it. The caller owns the result. */
cJSON *ptx_meter_finish(ptx_meter *meter);

#endif
