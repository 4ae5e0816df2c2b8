#include "harness/support/memory.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

void *kp_allocated(void *pointer)
{
    if (!pointer) {
        kp_say("out of memory");
        exit(KP_EXIT_MACHINE);
    }
    return pointer;
}

void *kp_alloc(size_t count, size_t size)
{
    return kp_allocated(calloc(count ? count : 1, size ? size : 1));
}

void *kp_grow(void *items, size_t count, size_t size)
{
    /* The capacity is implied: the array is full whenever its count is a power of two. */
    if ((count & (count - 1)) == 0)
        items = kp_allocated(reallocarray(items, count ? 2 * count : 1, size));
    memset((char *)items + count * size, 0, size);
    return items;
}
