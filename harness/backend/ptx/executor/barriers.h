/* The barriers that block threads: a block's sixteen, and a cluster's one. */
#ifndef HARNESS_BACKEND_PTX_EXECUTOR_BARRIERS_H
#define HARNESS_BACKEND_PTX_EXECUTOR_BARRIERS_H

#include "harness/backend/ptx/executor/machine.h"

/* The mode of a barrier instruction. A reduction has its result in slot 0. */
enum {
    PTX_BARRIER_SYNC,
    PTX_BARRIER_ARRIVE,
    PTX_BARRIER_COUNT,
    PTX_BARRIER_ALL,
    PTX_BARRIER_ANY,
};

/* Its flag: a warp's lanes must all use the same instruction. */
enum { PTX_BARRIER_ALIGNED = 1 };

/* `threads` is 0 for all that have not exited. `votes` are the lanes whose predicate is true. */
void ptx_barrier_arrive(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes, uint32_t number,
                        uint32_t threads, uint32_t votes);

void ptx_cluster_arrive(ptx_warp *warp, uint32_t lanes, bool releases);
void ptx_cluster_wait(ptx_warp *warp, uint32_t lanes);

/* Threads that have exited are not waited for. */
void ptx_barriers_after_exit(ptx_warp *warp);

/* For a cluster whose threads all wait. */
void ptx_report_deadlock(const ptx_cluster *cluster);

#endif
