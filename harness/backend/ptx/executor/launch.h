/* Runs one launch of a decoded kernel to its end, on the calling thread. */
#ifndef HARNESS_BACKEND_PTX_EXECUTOR_LAUNCH_H
#define HARNESS_BACKEND_PTX_EXECUTOR_LAUNCH_H

#include "harness/backend/ptx/costs/tally.h"
#include "harness/backend/ptx/hazards/areas.h"
#include "harness/backend/ptx/hazards/checker.h"
#include "harness/backend/tour.h"

enum { PTX_REMEMBERED_FREES = 64 };

/* What launches share. Start it zeroed. */
typedef struct {
    ptx_areas memory;
    ptx_checker checker;
    kp_schedule schedule;
    uint32_t multiprocessors;
    uint64_t warp_instructions, thread_instructions;
    uint64_t instruction_limit; /* a launch that would take warp_instructions past it is not run */
    uint64_t nanoseconds_slept;
    struct {
        uint64_t start, size;
    } freed[PTX_REMEMBERED_FREES]; /* the latest, for messages */
    size_t free_count;
} ptx_device;

typedef struct {
    ptx_device *device;
    const ptx_program *program; /* with the arguments in its `params` */
    ptx_dims grid, block, cluster;
    bool clustered; /* it asked for clusters */
    uint32_t dynamic_shared;
    uint64_t grid_workspace; /* the address that grid.sync() uses; 0 unless it is cooperative */
    ptx_tally *tallies;      /* one for each instruction; null where costs are not counted */
    ptx_warp_tally *warps;   /* likewise null */
} ptx_launch;

/* The checker has been told of the launch, and holds the findings. */
void ptx_run_launch(const ptx_launch *launch);

/* Whether an H100 has room for so many of its blocks at once. */
bool ptx_fit_together(const ptx_launch *launch, uint64_t blocks);

/* Zeroed memory that kernels may touch, or null. */
void *ptx_device_allocate(ptx_device *device, size_t bytes, ptx_area_kind kind, const char *name);
/* False if no allocation starts there. */
bool ptx_device_release(ptx_device *device, uint64_t address);

#endif
