/* Shadow memory: for each piece of an area, its last two writes and two of the reads since, against
 * which every new access is checked. A piece is as small as the smallest access nearby. */
#ifndef HARNESS_BACKEND_PTX_HAZARDS_SHADOW_H
#define HARNESS_BACKEND_PTX_HAZARDS_SHADOW_H

#include "harness/backend/ptx/hazards/areas.h"
#include "harness/backend/ptx/hazards/order.h"

typedef enum {
    PTX_LOAD,
    PTX_STORE,
    PTX_UPDATE,     /* an atomic */
    PTX_ASYNC_COPY, /* a store that is not over until it is awaited */
} ptx_access_kind;

/* What the lanes of one request have in common. */
typedef struct {
    ptx_warp_order *warp;
    const ptx_instruction *in;
    ptx_access_kind kind;
    ptx_semantics semantics;
    uint32_t site;
    uint32_t needed; /* the bytes that must have been written, a bit for each */
} ptx_probe;

ptx_probe ptx_probe_make(ptx_warp_order *warp, const ptx_instruction *in, ptx_access_kind kind,
                         ptx_semantics semantics, uint32_t needed);

/* Checks and records one lane's access, of at most 32 bytes. `stored` is what a store is about to
 * write. */
void ptx_shadow_access(const ptx_probe *probe, uint32_t lane, ptx_area *area, uint64_t address,
                       uint32_t bytes, const unsigned char *stored);

/* Ends a lane's PTX_ASYNC_COPY. It becomes a store by the lane itself, or if `engine_time` is not
 * zero, by the copy engine at that time. */
void ptx_shadow_complete(const ptx_warp_order *warp, uint32_t lane, const ptx_area *area,
                         uint64_t address, uint32_t bytes, uint32_t engine_time);

void ptx_shadow_free(ptx_area *area);

#endif
