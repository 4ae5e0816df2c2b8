/* The one path of every memory request: a warp's addresses are found in their areas, and checked
 * for bounds, alignment and races. */
#ifndef HARNESS_BACKEND_PTX_EXECUTOR_MEMORY_H
#define HARNESS_BACKEND_PTX_EXECUTOR_MEMORY_H

#include "harness/backend/ptx/executor/machine.h"
#include "harness/backend/ptx/hazards/shadow.h"

/* A generic address is a host's pointer, or lies in one of these windows. */
#define PTX_LOCAL_WINDOW (1ULL << 52)
#define PTX_SHARED_WINDOW (1ULL << 53)

enum {
    PTX_MAX_ACCESS = 32,
    /* From this bit on, a shared address holds 0 for the block's own, or else a rank plus one. */
    PTX_RANK_SHIFT = 24,
};

typedef struct {
    ptx_access_kind kind;
    ptx_space space;
    ptx_semantics semantics;
    uint32_t lanes;
    uint32_t bytes, alignment;
    uint32_t needed;               /* the bytes whose values are used, a bit for each */
    uint64_t addresses[PTX_LANES]; /* afterwards, each within the space of its area */
    unsigned char stored[PTX_LANES][PTX_MAX_ACCESS]; /* for PTX_STORE and PTX_ASYNC_COPY */

    /* Afterwards: */
    ptx_area *areas[PTX_LANES]; /* null in local memory */
    unsigned char *data[PTX_LANES];
} ptx_request;

/* For naturally aligned accesses at the instruction's `nth` address, which is in `slot`. */
void ptx_request_start(ptx_request *request, const ptx_warp *warp, const ptx_instruction *in,
                       ptx_access_kind kind, uint32_t lanes, uint32_t bytes, unsigned slot,
                       unsigned nth);

/* Makes a store; for any other access the caller works on `data`. False if the launch must stop. */
bool ptx_access(ptx_warp *warp, const ptx_instruction *in, ptx_request *request);

/* For what is no instruction's access, such as printf's: the bytes at a generic address, or null.
 */
const void *ptx_peek(const ptx_warp *warp, uint32_t lane, uint64_t address, uint32_t bytes);

static inline ptx_space ptx_space_of(uint64_t generic)
{
    if (generic >> 32 == PTX_SHARED_WINDOW >> 32)
        return PTX_SHARED;
    return generic >> 32 == PTX_LOCAL_WINDOW >> 32 ? PTX_LOCAL : PTX_GLOBAL;
}

#endif
