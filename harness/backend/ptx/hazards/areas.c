#include "harness/backend/ptx/hazards/areas.h"

#include "harness/backend/ptx/hazards/shadow.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

static size_t count_up_to(const ptx_areas *areas, uint64_t address)
{
    size_t low = 0;
    for (size_t high = areas->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (areas->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void ptx_areas_add(ptx_areas *areas, const ptx_area *area)
{
    const size_t at = count_up_to(areas, area->start);
    areas->items = kp_grow(areas->items, areas->count, sizeof *area);
    memmove(&areas->items[at + 1], &areas->items[at], (areas->count++ - at) * sizeof *area);
    areas->items[at] = *area;
}

void ptx_areas_remove(ptx_areas *areas, ptx_area *area)
{
    ptx_shadow_free(area);
    memmove(area, area + 1, (size_t)(&areas->items[--areas->count] - area) * sizeof *area);
}

ptx_area *ptx_nearest_area(const ptx_areas *areas, uint64_t address)
{
    const size_t at = count_up_to(areas, address);
    if (at == 0)
        return areas->count ? areas->items : NULL;
    ptx_area *below = &areas->items[at - 1];
    const uint64_t end = below->start + below->size;
    return at < areas->count && address > end && below[1].start - address < address - end
               ? below + 1
               : below;
}

void ptx_areas_free(ptx_areas *areas)
{
    for (size_t i = 0; i < areas->count; i++)
        ptx_shadow_free(&areas->items[i]);
    free(areas->items);
    *areas = (ptx_areas){0};
}
