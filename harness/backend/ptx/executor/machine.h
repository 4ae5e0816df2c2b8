/* The state of a running launch, as the instructions' handlers see it. */
#ifndef HARNESS_BACKEND_PTX_EXECUTOR_MACHINE_H
#define HARNESS_BACKEND_PTX_EXECUTOR_MACHINE_H

#include "harness/backend/ptx/executor/launch.h"
#include "harness/backend/ptx/hazards/order.h"

#include <string.h>

enum { PTX_MAX_WARPS = 32, PTX_BARRIERS = 16, PTX_REMEMBERED_POLLS = 4 };

typedef struct ptx_block ptx_block;
typedef struct ptx_cluster ptx_cluster;

typedef struct {
    uint32_t return_to;
    const ptx_routine *callee;
    const ptx_call *call;
    uint32_t caller_frame;
    uint64_t *saved; /* in a recursive call, the callee's registers */
} ptx_activation;

typedef struct {
    ptx_activation *calls;
    uint32_t depth;
    uint32_t top; /* the bytes of local memory in use */
} ptx_stack;

/* One cp.async of a warp's that has not been awaited. */
typedef struct {
    uint32_t lanes, bytes;
    uint32_t handed_over; /* lanes that have left theirs to an mbarrier */
    uint32_t groups[PTX_LANES];
    uint64_t addresses[PTX_LANES];
    const ptx_area *areas[PTX_LANES];
} ptx_copy;

typedef struct {
    const ptx_launch *launch;
    ptx_area params;
    uint32_t local_bytes; /* of each thread */
    bool spun;            /* some warp has waited for another, so `progress` matters */
    uint64_t progress;    /* counts what a waiting warp might be waiting for */
} ptx_grid;

struct ptx_warp {
    ptx_row *registers;
    const ptx_row *constants;
    ptx_grid *grid;
    ptx_device *device;
    ptx_block *block;
    ptx_warp_order *order;
    uint32_t index;

    /* Sets of lanes. A live one that is in none of the next three is ready. */
    uint32_t live;
    uint32_t blocked;   /* behind a barrier instruction */
    uint32_t gathering; /* at a collective one, for the rest of its mask */
    uint32_t spinning;  /* in a loop that polls, and has seen no change */
    uint32_t calling;
    uint32_t carry;
    uint32_t pc[PTX_LANES]; /* of the lanes that are not running */
    uint64_t polled;        /* a hash of the strong reads of this iteration */
    uint64_t earlier_polls[PTX_REMEMBERED_POLLS];

    unsigned char *local;
    ptx_stack stacks[PTX_LANES];

    ptx_copy *copies;
    size_t copy_count;
    uint32_t committed[PTX_LANES]; /* groups of copies */
    ptx_view handed_over;          /* the copies that are left to mbarriers */

    uint32_t at_cluster_barrier; /* lanes that have arrived in this phase */
    uint32_t awaiting_cluster;

    uint64_t instructions; /* so far */
    bool has_worked;       /* on global or shared memory, where costs are counted */
};

typedef struct {
    uint32_t arrived[PTX_MAX_WARPS]; /* of the warps that have not arrived whole */
    uint32_t waiting[PTX_MAX_WARPS];
    uint32_t warps, expected; /* 0 are expected where it is for all that have not exited */
    uint32_t votes, voters;
    bool passed_through; /* some arrived without waiting */
    ptx_knowledge knowledge;
    const ptx_instruction *first;
    uint32_t first_thread;
} ptx_barrier;

struct ptx_block {
    ptx_cluster *cluster;
    uint64_t index; /* in the grid */
    ptx_dims position;
    uint32_t rank; /* in the cluster */
    ptx_warp *warps;
    uint32_t warp_count, live_warps;
    ptx_areas shared;
    ptx_barrier barriers[PTX_BARRIERS];
    ptx_block_order order;
};

typedef struct {
    const void *data; /* its place in shared memory */
    int32_t expected, pending, pending_bytes;
    uint32_t phase;
    ptx_knowledge arriving, completed;
} ptx_mbarrier;

/* Blocks that run together: one, unless the launch asks for more. */
struct ptx_cluster {
    ptx_block *blocks;
    uint32_t block_count, live_blocks;
    ptx_knowledge arriving, completed;
    ptx_mbarrier *mbarriers;
    size_t mbarrier_count;
};

static inline uint64_t *ptx_result(const ptx_warp *warp, const ptx_instruction *in, unsigned slot)
{
    return warp->registers[in->slots[slot]];
}

static inline const uint64_t *ptx_read(const ptx_warp *warp, const ptx_instruction *in,
                                       unsigned slot)
{
    const ptx_slot number = in->slots[slot];
    return number >= 0 ? warp->registers[number] : warp->constants[~number];
}

static inline void ptx_write(const ptx_warp *warp, const ptx_instruction *in, unsigned slot,
                             uint32_t lanes, const ptx_row values)
{
    uint64_t *result = ptx_result(warp, in, slot);
    if (lanes == PTX_ALL_LANES)
        memcpy(result, values, sizeof(ptx_row));
    else
        PTX_EACH_LANE (lane, lanes)
            result[lane] = values[lane];
}

static inline uint32_t ptx_first_lane(uint32_t lanes)
{
    return (uint32_t)__builtin_ctz(lanes);
}

/* Every lane, if these are all that have not exited. */
static inline uint32_t ptx_with_exited(const ptx_warp *warp, uint32_t lanes)
{
    return warp->live & ~lanes ? lanes : PTX_ALL_LANES;
}

/* A loop whose polls give what they gave before is waiting for another thread. */
static inline void ptx_note_poll(ptx_warp *warp, uint64_t where, uint64_t value)
{
    warp->polled = ((warp->polled ^ where) * 0x9E3779B97F4A7C15ULL + value) << 1 | 1;
}

static inline ptx_findings *ptx_findings_of(const ptx_warp *warp)
{
    return &warp->device->checker.findings;
}

/* warp.c */

/* Runs until no lane is ready, or for a time slice. */
void ptx_run_warp(ptx_warp *warp);
void ptx_exit_lanes(ptx_warp *warp, uint32_t lanes);
ptx_phrase ptx_lane_text(const ptx_warp *warp, uint32_t lane);
/* Stops the launch: "PROBLEM: thread 1 of block 0 DOES at mine.cu:7". */
void ptx_fault(const ptx_warp *warp, const ptx_instruction *in, uint32_t lane, const char *problem,
               const char *does, ...) KP_PRINTF(5);

/* blocks.c */

ptx_cluster *ptx_cluster_new(ptx_grid *grid);
void ptx_cluster_start(ptx_cluster *cluster, uint64_t index);
void ptx_cluster_free(ptx_cluster *cluster);

#endif
