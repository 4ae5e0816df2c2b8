#include "harness/backend/ptx/executor/memory.h"

#include "harness/backend/ptx/costs/requests.h"
#include "harness/support/buffer.h"

#include <stdio.h>
#include <stdlib.h>

enum { ALLOCATION_ALIGNMENT = 256, ALLOCATION_GAP = 4096, NEAR_BYTES = 1 << 20 };

void *ptx_device_allocate(ptx_device *device, size_t bytes, ptx_area_kind kind, const char *name)
{
    void *data = NULL;
    if (bytes > kp_host_capacity() / 2 ||
        posix_memalign(&data, ALLOCATION_ALIGNMENT, bytes + ALLOCATION_GAP))
        return NULL;
    ptx_area area = {(uintptr_t)data, bytes, memset(data, 0, bytes), .kind = kind};
    snprintf(area.name, sizeof area.name, "%s", name);
    ptx_areas_add(&device->memory, &area);
    for (size_t i = 0; i < PTX_REMEMBERED_FREES; i++)
        if (device->freed[i].start < area.start + bytes + ALLOCATION_GAP &&
            area.start < device->freed[i].start + device->freed[i].size)
            device->freed[i].size = 0;
    return data;
}

bool ptx_device_release(ptx_device *device, uint64_t address)
{
    ptx_area *area = ptx_nearest_area(&device->memory, address);
    if (!area || area->start != address ||
        (area->kind != PTX_ALLOCATION && area->kind != PTX_HOST_ALLOCATION))
        return false;
    const size_t at = device->free_count++ % PTX_REMEMBERED_FREES;
    device->freed[at].start = address;
    device->freed[at].size = area->size;
    free(area->data);
    ptx_areas_remove(&device->memory, area);
    return true;
}

void ptx_request_start(ptx_request *request, const ptx_warp *warp, const ptx_instruction *in,
                       ptx_access_kind kind, uint32_t lanes, uint32_t bytes, unsigned slot,
                       unsigned nth)
{
    const uint64_t *bases = ptx_read(warp, in, slot);
    request->kind = kind;
    request->space = in->space;
    request->semantics = in->semantics;
    request->lanes = lanes;
    request->bytes = request->alignment = bytes;
    request->needed = kind == PTX_LOAD || kind == PTX_UPDATE ? UINT32_MAX : 0;
    for (int lane = 0; lane < PTX_LANES; lane++)
        request->addresses[lane] = bases[lane] + in->offsets[nth];
}

/* Where one lane's address leads. */
typedef struct {
    ptx_space space;
    uint64_t address;
    const ptx_block *owner; /* of shared memory; null if the rank is none of the cluster's */
    ptx_area *area;         /* the nearest */
} target;

/* The area of `t` is tried first. Returns the data, or null if it is out of bounds. */
static inline unsigned char *locate(const ptx_warp *warp, uint32_t lane, ptx_space space,
                                    uint64_t address, uint32_t bytes, target *t)
{
    const ptx_areas *areas = &warp->device->memory;
    const ptx_block *owner = NULL;
    space = space == PTX_GENERIC ? ptx_space_of(address) : space;
    if (space == PTX_LOCAL) {
        *t = (target){space, (uint32_t)address, NULL, NULL};
        return t->address + bytes <= warp->stacks[lane].top
                   ? warp->local + (size_t)lane * warp->grid->local_bytes + t->address
                   : NULL;
    }
    if (space == PTX_SHARED) {
        const ptx_cluster *cluster = warp->block->cluster;
        const uint32_t rank = (uint32_t)address >> PTX_RANK_SHIFT;
        owner = rank && rank <= cluster->block_count ? &cluster->blocks[rank - 1] : warp->block;
        address = (uint32_t)address - (rank <= cluster->block_count ? rank << PTX_RANK_SHIFT : 0);
        areas = &owner->shared;
    }
    ptx_area *area = owner == t->owner ? t->area : NULL;
    if (!ptx_area_holds(area, address, bytes))
        area = !owner && ptx_area_holds(&warp->grid->params, address, bytes)
                   ? &warp->grid->params
                   : ptx_nearest_area(areas, address);
    *t = (target){space, address, owner, area};
    return ptx_area_holds(area, address, bytes) ? area->data + (address - area->start) : NULL;
}

const void *ptx_peek(const ptx_warp *warp, uint32_t lane, uint64_t address, uint32_t bytes)
{
    return locate(warp, lane, PTX_GENERIC, address, bytes, &(target){0});
}

static const char *verb(const ptx_request *request)
{
    return request->kind == PTX_LOAD ? "reads" : "writes";
}

static bool was_freed(const ptx_device *device, uint64_t address)
{
    for (size_t i = 0; i < PTX_REMEMBERED_FREES; i++)
        if (address - device->freed[i].start < device->freed[i].size)
            return true;
    return false;
}

static bool out_of_bounds(const ptx_warp *warp, const ptx_instruction *in,
                          const ptx_request *request, uint32_t lane, const target *t)
{
    const ptx_area *area = t->area;
    const int64_t offset = area ? (int64_t)(t->address - area->start) : 0;
    if (t->space == PTX_LOCAL)
        ptx_fault(warp, in, lane, "out of bounds", "%s %u bytes outside its local arrays",
                  verb(request), request->bytes);
    else if (t->space != PTX_SHARED && was_freed(warp->device, t->address))
        ptx_fault(warp, in, lane, "out of bounds", "%s memory that has been freed", verb(request));
    else if (area && offset > -NEAR_BYTES && offset < (int64_t)area->size + NEAR_BYTES)
        ptx_fault(warp, in, lane, "out of bounds", "%s %s of %s (%u bytes at byte %lld of %llu)",
                  verb(request), offset < 0 ? "before the start" : "past the end", area->name,
                  request->bytes, (long long)offset, (unsigned long long)area->size);
    else if (t->space == PTX_SHARED)
        ptx_fault(warp, in, lane, "out of bounds", "%s outside the launch's shared memory",
                  verb(request));
    else
        ptx_fault(warp, in, lane, "out of bounds", "%s %s, which is in no tensor or allocation,",
                  verb(request), t->address < NEAR_BYTES ? "a null pointer" : "an address");
    return false;
}

static bool is_legal(const ptx_warp *warp, const ptx_instruction *in, const ptx_request *request,
                     uint32_t lane, const target *t)
{
    const char *name = t->area ? t->area->name : "local memory";
    if (t->address & (request->alignment - 1))
        ptx_fault(warp, in, lane, "misaligned address",
                  "%s byte %llu of %s, which is not aligned to %u bytes,", verb(request),
                  (unsigned long long)(t->address - (t->area ? t->area->start : 0)), name,
                  request->alignment);
    else if (request->kind != PTX_LOAD && t->area && t->area->read_only)
        ptx_fault(warp, in, lane, "it changes its input", "writes byte %llu of %s",
                  (unsigned long long)(t->address - t->area->start), name);
    else if (t->owner && !t->owner->live_warps)
        ptx_fault(warp, in, lane, "out of bounds", "%s %s of a block that has exited",
                  verb(request), name);
    else
        return true;
    return false;
}

/* Nearly always, a lane's address lies in the area of the lane before it, and is as legal. */
static bool follows(ptx_request *request, uint32_t lane, const target *t, uint64_t window)
{
    const uint64_t address = request->addresses[lane] - window;
    if (!ptx_area_holds(t->area, address, request->bytes) || address & (request->alignment - 1))
        return false;
    request->addresses[lane] = address;
    request->areas[lane] = t->area;
    request->data[lane] = t->area->data + (address - t->area->start);
    return true;
}

static bool resolve(const ptx_warp *warp, const ptx_instruction *in, ptx_request *request)
{
    target t = {0};
    uint64_t window = 0;
    PTX_EACH_LANE (lane, request->lanes) {
        if (follows(request, lane, &t, window))
            continue;
        request->data[lane] =
            locate(warp, lane, request->space, request->addresses[lane], request->bytes, &t);
        if (!request->data[lane])
            return out_of_bounds(warp, in, request, lane, &t);
        if (!is_legal(warp, in, request, lane, &t))
            return false;
        window = request->addresses[lane] - t.address;
        request->addresses[lane] = t.address;
        request->areas[lane] = t.area;
    }
    return true;
}

static inline void store(unsigned char *to, const unsigned char *from, uint32_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, bytes);
}

bool ptx_access(ptx_warp *warp, const ptx_instruction *in, ptx_request *request)
{
    if (!resolve(warp, in, request))
        return false;
    const ptx_launch *launch = warp->grid->launch;
    if (launch->tallies)
        ptx_count_request(&launch->tallies[in - launch->program->code], warp, request);
    const ptx_semantics semantics = request->semantics;
    const bool stores = request->kind == PTX_STORE || request->kind == PTX_ASYNC_COPY;
    if (semantics.releases)
        ptx_order_release(warp->order, request->lanes, semantics.scope);
    const ptx_probe probe =
        ptx_probe_make(warp->order, in, request->kind, semantics, request->needed);
    PTX_EACH_LANE (lane, request->lanes) {
        ptx_area *area = request->areas[lane];
        unsigned char *data = request->data[lane];
        if (area && !area->read_only) {
            if (semantics.observes)
                ptx_order_observe(warp->order, lane, data, semantics.scope);
            ptx_shadow_access(&probe, lane, area, request->addresses[lane], request->bytes,
                              stores ? request->stored[lane] : NULL);
            if (semantics.strong && request->kind != PTX_LOAD)
                ptx_order_publish(warp->order, lane, data, semantics.scope, !stores);
            if (stores && warp->grid->spun)
                warp->grid->progress += memcmp(data, request->stored[lane], request->bytes) != 0;
        }
        if (stores)
            store(data, request->stored[lane], request->bytes);
    }
    if (semantics.acquires)
        ptx_order_acquire(warp->order, request->lanes);
    return true;
}
