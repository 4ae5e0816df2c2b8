/* Barriers, fences, and the waits of a programmatic dependent launch. */
#include "harness/backend/ptx/executor/barriers.h"
#include "harness/backend/ptx/opcodes/opcodes.h"

static void run_barrier(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const uint32_t first = ptx_first_lane(lanes);
    const unsigned at = in->result_count;
    const bool counted = in->slot_count == 2 + 2 * at;
    uint32_t votes = 0;
    PTX_EACH_LANE (lane, at ? lanes : 0)
        votes |= (uint32_t)(ptx_read(warp, in, in->slot_count - 1U)[lane] & 1) << lane;
    ptx_barrier_arrive(warp, in, lanes, (uint32_t)ptx_read(warp, in, at)[first],
                       counted ? (uint32_t)ptx_read(warp, in, at + 1)[first] : 0, votes);
}

static void run_sync_warp(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    const uint64_t *masks = ptx_read(warp, in, 0);
    for (uint32_t rest = lanes, members = 0; rest; rest &= ~members) {
        members = ((uint32_t)masks[ptx_first_lane(rest)] & lanes) | (rest & -rest);
        ptx_order_sync_warp(warp->order, ptx_with_exited(warp, members));
    }
}

static void run_cluster_arrive(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    ptx_cluster_arrive(warp, lanes, in->semantics.releases);
}

static void run_cluster_wait(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    (void)in;
    ptx_cluster_wait(warp, lanes);
}

static void decode_cluster_barrier(ptx_decoding *d)
{
    d->in.run = ptx_take_one(d, "arrive wait") ? run_cluster_wait : run_cluster_arrive;
    if (!ptx_take_semantics(d))
        d->in.semantics.releases = true;
    ptx_bind(d, "");
}

static void decode_block_barrier(ptx_decoding *d)
{
    const int kind = ptx_take_one(d, "sync arrive red");
    const int reduction = ptx_take_one(d, "popc and or");
    const uint32_t count = d->statement->operand_count;
    ptx_take(d, "cta");
    d->malformed |= kind < 0 || (kind == 2) != (reduction >= 0);
    d->in.mode = (uint32_t)(reduction < 0 ? kind : PTX_BARRIER_COUNT + reduction);
    ptx_bind(d, kind < 2 ? "s?s" : count == 3 ? "dss" : "dsss");
}

static void decode_barrier(ptx_decoding *d)
{
    d->in.flow = PTX_DIVERT;
    if (ptx_take(d, "aligned"))
        d->in.flags = PTX_BARRIER_ALIGNED;
    else
        d->in.flags = d->in.mode;
    if (ptx_take(d, "cluster")) {
        decode_cluster_barrier(d);
    } else if (ptx_take(d, "warp") && ptx_take(d, "sync")) {
        d->in.flow = PTX_COLLECTIVE;
        d->in.run = run_sync_warp;
        ptx_bind(d, "s");
    } else {
        decode_block_barrier(d);
    }
}

static void run_fence(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    if (in->semantics.acquires)
        ptx_order_acquire(warp->order, lanes);
    if (in->semantics.releases)
        ptx_order_release(warp->order, lanes, in->semantics.scope);
}

/* Proxies are not told apart, so a fence between them has nothing to do. */
static void decode_fence(ptx_decoding *d)
{
    ptx_semantics *semantics = &d->in.semantics;
    if (ptx_take(d, "proxy")) {
        d->modifier_count = 0;
        return;
    }
    ptx_take_one(d, "gl mbarrier_init");
    ptx_take_prefixed(d, "sync_restrict");
    ptx_take_semantics(d);
    if (!semantics->acquires && !semantics->releases)
        semantics->acquires = semantics->releases = true;
}

static void run_grid_wait(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    (void)in, (void)lanes;
    warp->order->waited = true;
}

static void run_grid_trigger(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes)
{
    (void)in, (void)lanes;
    ptx_running_launch(&warp->device->checker)->triggers_early |= !warp->order->waited;
}

static void decode_dependency(ptx_decoding *d)
{
    d->in.run = ptx_take_one(d, "wait launch_dependents") ? run_grid_trigger : run_grid_wait;
}

const ptx_opcode ptx_sync_opcodes[] = {
    {"bar", NULL, NULL, run_barrier, decode_barrier, PTX_BARRIER_ALIGNED},
    {"barrier", NULL, NULL, run_barrier, decode_barrier, 0},
    {"membar", NULL, NULL, run_fence, decode_fence, 0},
    {"fence", NULL, NULL, run_fence, decode_fence, 0},
    {"griddepcontrol", NULL, "", NULL, decode_dependency, 0},
    {0},
};
