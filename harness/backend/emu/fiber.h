/* A pool of fibers, each of which runs the same body until it returns or yields. */
#ifndef HARNESS_BACKEND_EMU_FIBER_H
#define HARNESS_BACKEND_EMU_FIBER_H

#include <stdbool.h>

enum { KP_MAX_FIBERS = 1024 };

typedef struct kp_fiber kp_fiber;

/* A fiber that will call body(closure) when it is first resumed. */
kp_fiber *kp_fiber_take(void (*body)(void *), void *closure);

/* Runs it. True if it yielded; false if its body returned, and it is back in the pool. */
bool kp_fiber_resume(kp_fiber *fiber);

/* From inside a fiber: returns to whoever resumed it. */
void kp_fiber_yield(void);

/* Forgets every fiber, wherever it stands. */
void kp_fiber_abandon_all(void);

#endif
