#include "harness/backend/ptx/hazards/order.h"

#include <string.h>

static ptx_history *history_of(const ptx_warp_order *warp)
{
    return &warp->block->checker->history;
}

static uint32_t tick(ptx_warp_order *warp)
{
    return warp->now = ++warp->block->checker->clock;
}

static void mark_changed(ptx_warp_order *warp)
{
    warp->changed = warp->block->changed = true;
}

static bool same_views(const ptx_knowledge *a, const ptx_knowledge *b)
{
    return a->known == b->known && a->seen == b->seen && a->fenced_near == b->fenced_near &&
           a->fenced_far == b->fenced_far;
}

static void absorb(ptx_history *history, ptx_knowledge *into, const ptx_knowledge *from)
{
    into->known = ptx_view_join(history, into->known, from->known);
    into->known = ptx_view_join(history, into->known, from->seen);
    into->fenced_near = ptx_view_join(history, into->fenced_near, from->fenced_near);
    into->fenced_far = ptx_view_join(history, into->fenced_far, from->fenced_far);
}

/* Neighbouring lanes mostly know the same. */
static void pool(ptx_warp_order *warp, uint32_t lanes, ptx_knowledge *into)
{
    const ptx_knowledge *previous = &(ptx_knowledge){0};
    PTX_EACH_LANE (lane, lanes) {
        if (!same_views(&warp->lanes[lane], previous))
            absorb(history_of(warp), into, &warp->lanes[lane]);
        previous = &warp->lanes[lane];
    }
    into->waited |= warp->waited;
}

static void broadcast(ptx_warp_order *warp, uint32_t lanes, const ptx_knowledge *pooled)
{
    PTX_EACH_LANE (lane, lanes)
        warp->lanes[lane] = *pooled;
    warp->waited |= pooled->waited;
    warp->changed &= lanes != PTX_ALL_LANES;
}

static void share(ptx_warp_order *warp, uint32_t lanes)
{
    ptx_knowledge pooled = {0};
    if (!warp->changed)
        return;
    pool(warp, lanes, &pooled);
    broadcast(warp, lanes, &pooled);
}

void ptx_order_begin_block(ptx_block_order *block)
{
    block->synced = 0;
    block->changed = false;
    for (uint32_t w = 0; w < block->warp_count; w++) {
        ptx_warp_order *warp = &block->warps[w];
        warp->block = block;
        warp->index = w;
        warp->now = block->started; /* its other times are below this, and so say nothing */
        warp->waited = warp->changed = false;
        memset(warp->lanes, 0, sizeof warp->lanes);
    }
}

void ptx_order_sync_block(ptx_block_order *block)
{
    ptx_knowledge pooled = {0};
    block->synced = ++block->checker->clock;
    for (uint32_t w = 0; w < block->warp_count; w++)
        pool(&block->warps[w], block->changed ? PTX_ALL_LANES : 0, &pooled);
    for (uint32_t w = 0; w < block->warp_count; w++) {
        broadcast(&block->warps[w], block->changed ? PTX_ALL_LANES : 0, &pooled);
        block->warps[w].now = block->synced;
    }
    block->changed = false;
}

static void merge_pairs(const ptx_warp_order *warp, uint32_t lanes, uint32_t merged[PTX_LANES])
{
    PTX_EACH_LANE (lane, lanes)
        for (int other = 0; other < PTX_LANES; other++)
            if (warp->pairs[lane][other] > merged[other])
                merged[other] = warp->pairs[lane][other];
}

void ptx_order_sync_warp(ptx_warp_order *warp, uint32_t lanes)
{
    share(warp, lanes);
    if (lanes == PTX_ALL_LANES) {
        warp->synced = tick(warp);
        return;
    }
    uint32_t merged[PTX_LANES] = {0};
    merge_pairs(warp, lanes, merged);
    warp->paired = tick(warp);
    PTX_EACH_LANE (lane, lanes)
        merged[lane] = warp->now;
    PTX_EACH_LANE (lane, lanes)
        memcpy(warp->pairs[lane], merged, sizeof merged);
}

void ptx_order_meet(ptx_warp_order *warp, uint32_t lanes)
{
    share(warp, lanes);
    warp->met = tick(warp);
}

/* Adds all that the lanes know by times alone, and their own accesses so far. */
static ptx_view add_own_past(ptx_warp_order *warp, uint32_t lanes, ptx_view view)
{
    ptx_history *history = history_of(warp);
    const ptx_block_order *block = warp->block;
    const uint32_t id = block->id;
    uint32_t synced = block->synced > block->started ? block->synced : block->started;
    if (block->synced)
        view = ptx_view_add(history, view, (ptx_fact){id, PTX_EVERY_WARP, PTX_ALL_LANES, synced});
    if (lanes != PTX_ALL_LANES && warp->synced > synced) {
        synced = warp->synced;
        view = ptx_view_add(history, view, (ptx_fact){id, warp->index, PTX_ALL_LANES, synced});
    }
    if (warp->paired > synced) {
        uint32_t merged[PTX_LANES] = {0};
        merge_pairs(warp, lanes, merged);
        PTX_EACH_LANE (lane, ~lanes)
            if (merged[lane] > synced)
                view = ptx_view_add(history, view,
                                    (ptx_fact){id, warp->index, 1U << lane, merged[lane]});
    }
    return ptx_view_add(history, view, (ptx_fact){id, warp->index, lanes, tick(warp)});
}

void ptx_order_arrive(ptx_warp_order *warp, uint32_t lanes, bool releases, ptx_knowledge *barrier)
{
    ptx_knowledge brought = {0};
    pool(warp, lanes, &brought);
    brought.known = releases ? add_own_past(warp, lanes, brought.known) : brought.fenced_near;
    absorb(history_of(warp), barrier, &brought);
    barrier->waited |= brought.waited;
}

void ptx_order_leave(ptx_warp_order *warp, uint32_t lanes, const ptx_knowledge *barrier)
{
    ptx_knowledge pooled = *barrier;
    pool(warp, lanes, &pooled);
    mark_changed(warp);
    broadcast(warp, lanes, &pooled);
    tick(warp);
}

void ptx_order_acquire(ptx_warp_order *warp, uint32_t lanes)
{
    ptx_knowledge before = {0}, after = {0};
    PTX_EACH_LANE (lane, lanes) {
        ptx_knowledge *own = &warp->lanes[lane];
        if (!same_views(own, &before)) {
            before = after = *own;
            after.known = ptx_view_join(history_of(warp), own->known, own->seen);
            after.seen = 0;
        }
        *own = after;
    }
}

/* Lanes that fence together release each other's accesses too, as one MEMBAR serves them all. */
void ptx_order_release(ptx_warp_order *warp, uint32_t lanes, ptx_scope scope)
{
    ptx_knowledge pooled = {0};
    pool(warp, lanes, &pooled);
    const ptx_view view = add_own_past(warp, lanes, pooled.known);
    PTX_EACH_LANE (lane, lanes) {
        warp->lanes[lane].fenced_near = view;
        if (scope == PTX_GPU)
            warp->lanes[lane].fenced_far = view;
    }
    mark_changed(warp);
}

void ptx_order_observe(ptx_warp_order *warp, uint32_t lane, const void *address, ptx_scope scope)
{
    const ptx_release *release = ptx_find_release(warp->block->checker, address, false);
    if (!release)
        return;
    ptx_view *seen = &warp->lanes[lane].seen;
    const ptx_view near = release->cluster == warp->block->cluster ? release->near : 0;
    const ptx_view far = scope == PTX_GPU ? release->far : 0;
    *seen = ptx_view_join(history_of(warp), *seen, near);
    *seen = ptx_view_join(history_of(warp), *seen, far);
    mark_changed(warp);
}

void ptx_order_publish(ptx_warp_order *warp, uint32_t lane, const void *address, ptx_scope scope,
                       bool updates)
{
    const ptx_knowledge *own = &warp->lanes[lane];
    const uint32_t cluster = warp->block->cluster;
    if (updates && !own->fenced_near)
        return;
    ptx_release *release = ptx_find_release(warp->block->checker, address, own->fenced_near != 0);
    if (!release)
        return;
    const ptx_view near = updates && release->cluster == cluster ? release->near : 0;
    const ptx_view far = updates ? release->far : 0;
    release->near = ptx_view_join(history_of(warp), near, own->fenced_near);
    release->far = ptx_view_join(history_of(warp), far, scope == PTX_GPU ? own->fenced_far : 0);
    release->cluster = cluster;
}

uint32_t ptx_order_complete_copies(ptx_warp_order *warp, ptx_view *view)
{
    const uint32_t time = tick(warp);
    const ptx_fact copies = {warp->block->id | PTX_COPY_ENGINE, warp->index, PTX_ALL_LANES,
                             tick(warp)};
    *view = ptx_view_add(history_of(warp), *view, copies);
    return time;
}
