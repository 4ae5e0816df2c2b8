/* What each thread knows to be over, and how barriers, fences and flags pass that on.
 *
 * __syncthreads and __syncwarp, which are most of it, only raise a time. All else goes through
 * views; see history.h. docs/ptx.md lists where this is more lenient than PTX's memory model.
 */
#ifndef HARNESS_BACKEND_PTX_HAZARDS_ORDER_H
#define HARNESS_BACKEND_PTX_HAZARDS_ORDER_H

#include "harness/backend/ptx/hazards/checker.h"

#define PTX_EACH_LANE(lane, lanes)                                           \
    for (uint32_t lane##_rest = (lanes), lane = 0;                           \
         lane##_rest && (lane = (uint32_t)__builtin_ctz(lane##_rest), true); \
         lane##_rest &= lane##_rest - 1)

typedef struct {
    ptx_view known;
    ptx_view seen; /* released to a strong read, with no fence since: L1 may still be stale */
    ptx_view fenced_near, fenced_far; /* what a strong write releases to the cluster, and beyond */
    bool waited;                      /* for the launch before a programmatic one */
} ptx_knowledge;

typedef struct ptx_block_order ptx_block_order;

typedef struct {
    ptx_block_order *block;
    uint32_t index;
    uint32_t now;    /* the time of its accesses */
    uint32_t synced; /* every lane knows of the warp's accesses before this */
    uint32_t met;    /* its last shuffle or vote */
    uint32_t paired; /* the last __syncwarp of only some lanes */
    uint32_t pairs[PTX_LANES]
                  [PTX_LANES]; /* [i][j]: lane i knows of lane j's accesses before this */
    bool waited;
    bool changed; /* its lanes' knowledge may differ */
    ptx_knowledge lanes[PTX_LANES];
} ptx_warp_order;

struct ptx_block_order {
    ptx_checker *checker;
    uint32_t id, cluster; /* the cluster goes by the number of its first block */
    uint32_t started;     /* when its cluster started */
    uint32_t synced;      /* every thread knows of the block's accesses before this */
    bool changed;         /* its threads' knowledge may differ */
    uint32_t warp_count;
    ptx_warp_order *warps;
};

/* The caller sets the fields up to `started`, and `warps`, which an earlier block may have used. */
void ptx_order_begin_block(ptx_block_order *block);

void ptx_order_sync_block(ptx_block_order *block);
/* Give every lane where all that have not exited take part. */
void ptx_order_sync_warp(ptx_warp_order *warp, uint32_t lanes);
/* A shuffle or a vote. */
void ptx_order_meet(ptx_warp_order *warp, uint32_t lanes);

/* Any other barrier keeps a ptx_knowledge, which arriving lanes add to and leaving ones take. */
void ptx_order_arrive(ptx_warp_order *warp, uint32_t lanes, bool releases, ptx_knowledge *barrier);
void ptx_order_leave(ptx_warp_order *warp, uint32_t lanes, const ptx_knowledge *barrier);

void ptx_order_acquire(ptx_warp_order *warp, uint32_t lanes);
void ptx_order_release(ptx_warp_order *warp, uint32_t lanes, ptx_scope scope);
/* A strong read, and a strong write, which continues a release sequence if it `updates`. */
void ptx_order_observe(ptx_warp_order *warp, uint32_t lane, const void *address, ptx_scope scope);
void ptx_order_publish(ptx_warp_order *warp, uint32_t lane, const void *address, ptx_scope scope,
                       bool updates);

/* Gives copies that complete now a time of their own, and adds them to a view. */
uint32_t ptx_order_complete_copies(ptx_warp_order *warp, ptx_view *view);

#endif
