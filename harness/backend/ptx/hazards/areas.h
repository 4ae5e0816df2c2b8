/* The pieces of memory that a kernel may touch: tensors, allocations and variables. */
#ifndef HARNESS_BACKEND_PTX_HAZARDS_AREAS_H
#define HARNESS_BACKEND_PTX_HAZARDS_AREAS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ptx_shadow_page ptx_shadow_page;

typedef enum {
    PTX_TENSOR,     /* the harness's */
    PTX_ALLOCATION, /* from cudaMalloc */
    PTX_HOST_ALLOCATION,
    PTX_PINNED, /* by cudaHostRegister */
    PTX_VARIABLE,
    PTX_SHARED_VARIABLE,
    PTX_RESERVED, /* the system's part of shared memory */
} ptx_area_kind;

typedef struct {
    uint64_t start, size; /* in its space */
    unsigned char *data;
    char name[64];
    ptx_area_kind kind;
    bool read_only;
    ptx_shadow_page *shadow; /* null until it is touched */
} ptx_area;

/* By address. Start it zeroed. */
typedef struct {
    ptx_area *items;
    size_t count;
} ptx_areas;

void ptx_areas_add(ptx_areas *areas, const ptx_area *area);
void ptx_areas_remove(ptx_areas *areas, ptx_area *area);
/* The area that holds the address or is nearest to it; null if there are none. */
ptx_area *ptx_nearest_area(const ptx_areas *areas, uint64_t address);
void ptx_areas_free(ptx_areas *areas);

static inline bool ptx_area_holds(const ptx_area *area, uint64_t address, uint64_t bytes)
{
    return area && address - area->start <= area->size &&
           bytes <= area->size - (address - area->start);
}

#endif
