/* Allocation for bookkeeping. If even that fails the program stops, with exit code 3. Tensors,
 * whose size the user chooses, come from harness/support/buffer.h and can be refused. */
#ifndef HARNESS_SUPPORT_MEMORY_H
#define HARNESS_SUPPORT_MEMORY_H

#include <stddef.h>

#define KP_COUNT(array) (sizeof(array) / sizeof(array)[0])

/* Zeroed. Release with free. */
void *kp_alloc(size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for item `count` of an array that only ever grew through this function, and zeroes
 * that item: `items = kp_grow(items, count, sizeof *items); items[count++] = ...` */
void *kp_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns `pointer`, or stops the program if it is null. */
void *kp_allocated(void *pointer) __attribute__((returns_nonnull));

#endif
