#include "harness/backend/ptx/executor/barriers.h"

/* Where a lane that cannot run waits. */
static const ptx_instruction *waits_at(const ptx_warp *warp, uint32_t lane)
{
    return &warp->grid->launch->program->code[warp->pc[lane] - (warp->blocked >> lane & 1)];
}

static void wake(ptx_warp *warp, uint32_t lanes, const ptx_barrier *barrier)
{
    const ptx_instruction *first = waits_at(warp, ptx_first_lane(lanes));
    PTX_EACH_LANE (lane, first->result_count ? lanes : 0) {
        const ptx_instruction *in = waits_at(warp, lane);
        const uint32_t needed = in->mode == PTX_BARRIER_ALL ? barrier->voters : 1;
        if (in->result_count)
            ptx_result(warp, in, 0)[lane] =
                in->mode == PTX_BARRIER_COUNT ? barrier->votes : barrier->votes >= needed;
    }
    warp->blocked &= ~lanes;
}

static void complete_if_full(ptx_block *block, ptx_barrier *barrier)
{
    if (!barrier->warps ||
        barrier->warps < (barrier->expected ? barrier->expected : block->live_warps))
        return;
    const bool whole = !barrier->passed_through && barrier->warps == block->live_warps;
    if (whole)
        ptx_order_sync_block(&block->order);
    for (ptx_warp *warp = block->warps; !whole && warp < block->warps + block->warp_count; warp++)
        if (barrier->waiting[warp->index] && !barrier->arrived[warp->index])
            ptx_order_arrive(warp->order, PTX_ALL_LANES, true, &barrier->knowledge);
    for (ptx_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        if (!barrier->waiting[warp->index] || barrier->arrived[warp->index])
            continue;
        if (!whole)
            ptx_order_leave(warp->order, PTX_ALL_LANES, &barrier->knowledge);
        wake(warp, barrier->waiting[warp->index], barrier);
        barrier->waiting[warp->index] = 0;
    }
    barrier->warps = barrier->votes = barrier->voters = 0;
    barrier->passed_through = false;
    barrier->knowledge = (ptx_knowledge){0};
    barrier->first = NULL;
}

/* A barrier counts whole warps. */
static void count_warp(ptx_warp *warp, ptx_barrier *barrier)
{
    uint32_t *arrived = &barrier->arrived[warp->index];
    if (*arrived && !(warp->live & ~*arrived)) {
        *arrived = 0;
        barrier->warps++;
    }
    complete_if_full(warp->block, barrier);
}

static void check_same_instruction(ptx_warp *warp, const ptx_instruction *in, uint32_t lane,
                                   const ptx_barrier *barrier)
{
    const uint32_t earlier = barrier->waiting[warp->index];
    const ptx_instruction *first = barrier->first;
    ptx_findings *findings = ptx_findings_of(warp);
    if (earlier && waits_at(warp, ptx_first_lane(earlier)) != in)
        ptx_fault(warp, in, lane, "lanes of one warp are at different barriers",
                  "is not with %s at %s, but", ptx_lane_text(warp, ptx_first_lane(earlier)).text,
                  ptx_place_text(waits_at(warp, ptx_first_lane(earlier))).text);
    else if (first && !barrier->expected && first->place.line != in->place.line &&
             ptx_finding_is_new(findings, PTX_NOTE, first, in))
        ptx_add_finding(findings, PTX_NOTE, "%s at %s and %s at %s meet at different barriers",
                        ptx_lane_text(warp->block->warps, barrier->first_thread).text,
                        ptx_place_text(first).text, ptx_lane_text(warp, lane).text,
                        ptx_place_text(in).text);
}

void ptx_barrier_arrive(ptx_warp *warp, const ptx_instruction *in, uint32_t lanes, uint32_t number,
                        uint32_t threads, uint32_t votes)
{
    const uint32_t lane = ptx_first_lane(lanes);
    if (number >= PTX_BARRIERS || threads % PTX_LANES) {
        ptx_fault(warp, in, lane, "a barrier cannot complete", "names barrier %u for %u threads",
                  number, threads);
        return;
    }
    ptx_barrier *barrier = &warp->block->barriers[number];
    if (in->flags & PTX_BARRIER_ALIGNED)
        check_same_instruction(warp, in, lane, barrier);
    if (!barrier->first) {
        barrier->first = in;
        barrier->first_thread = warp->index * PTX_LANES + lane;
        barrier->expected = threads / PTX_LANES;
    }
    barrier->arrived[warp->index] |= lanes;
    if (in->result_count) {
        barrier->votes += (uint32_t)__builtin_popcount(votes);
        barrier->voters += (uint32_t)__builtin_popcount(lanes);
    }
    if (in->mode == PTX_BARRIER_ARRIVE) {
        barrier->passed_through = true;
        ptx_order_arrive(warp->order, ptx_with_exited(warp, lanes), true, &barrier->knowledge);
    } else {
        barrier->waiting[warp->index] |= lanes;
        warp->blocked |= lanes;
    }
    count_warp(warp, barrier);
}

static ptx_warp *warp_of(const ptx_cluster *cluster, uint32_t number)
{
    const uint32_t per_block = cluster->blocks->warp_count;
    return number < cluster->block_count * per_block
               ? &cluster->blocks[number / per_block].warps[number % per_block]
               : NULL;
}

static void complete_cluster_if_full(ptx_cluster *cluster)
{
    ptx_warp *warp = NULL;
    for (uint32_t i = 0; (warp = warp_of(cluster, i)); i++)
        if (warp->live & ~warp->at_cluster_barrier)
            return;
    cluster->completed = cluster->arriving;
    for (uint32_t i = 0; (warp = warp_of(cluster, i)); i++) {
        if (warp->awaiting_cluster)
            ptx_order_leave(warp->order, warp->awaiting_cluster, &cluster->completed);
        warp->blocked &= ~warp->awaiting_cluster;
        warp->at_cluster_barrier = warp->awaiting_cluster = 0;
    }
}

void ptx_cluster_arrive(ptx_warp *warp, uint32_t lanes, bool releases)
{
    ptx_cluster *cluster = warp->block->cluster;
    ptx_order_arrive(warp->order, ptx_with_exited(warp, lanes), releases, &cluster->arriving);
    warp->at_cluster_barrier |= lanes;
    complete_cluster_if_full(cluster);
}

void ptx_cluster_wait(ptx_warp *warp, uint32_t lanes)
{
    const uint32_t early = lanes & warp->at_cluster_barrier;
    warp->awaiting_cluster |= early;
    warp->blocked |= early;
    if (lanes != early)
        ptx_order_leave(warp->order, lanes & ~early, &warp->block->cluster->completed);
}

void ptx_barriers_after_exit(ptx_warp *warp)
{
    for (int number = 0; number < PTX_BARRIERS; number++)
        count_warp(warp, &warp->block->barriers[number]);
    if (warp->grid->launch->clustered)
        complete_cluster_if_full(warp->block->cluster);
}

/* The first thread that waits anywhere but at `except`. */
static const ptx_warp *find_waiter(const ptx_cluster *cluster, const ptx_instruction *except,
                                   uint32_t *found)
{
    const ptx_warp *warp = NULL;
    for (uint32_t i = 0; (warp = warp_of(cluster, i)); i++)
        PTX_EACH_LANE (lane, warp->live)
            if (waits_at(warp, lane) != except) {
                *found = lane;
                return warp;
            }
    return NULL;
}

void ptx_report_deadlock(const ptx_cluster *cluster)
{
    uint32_t lane = 0, other_lane = 0;
    const ptx_warp *warp = find_waiter(cluster, NULL, &lane);
    if (!warp)
        return;
    const ptx_instruction *in = waits_at(warp, lane);
    const ptx_warp *other = find_waiter(cluster, in, &other_lane);
    const ptx_instruction *other_in = other ? waits_at(other, other_lane) : in;
    const char *problem = in->flow == PTX_COLLECTIVE || other_in->flow == PTX_COLLECTIVE
                              ? "a warp operation cannot complete, as not all of its mask reach it"
                              : "a barrier cannot complete";
    if (other)
        ptx_fault(other, other_in, other_lane, problem, "waits, while %s waits at %s,",
                  ptx_lane_text(warp, lane).text, ptx_place_text(in).text);
    else
        ptx_fault(warp, in, lane, problem, "waits for more threads than are left");
}
