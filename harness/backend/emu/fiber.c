#include "harness/backend/emu/fiber.h"

#include "harness/support/memory.h"

#include <assert.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define __sanitizer_start_switch_fiber(save, bottom, size) ((void)(save))
#define __sanitizer_finish_switch_fiber(save, bottom, size) ((void)(save))
#define __asan_unpoison_memory_region(start, size) ((void)0)
#endif

/* Boost.Context's two assembly routines, which have C linkage. A switch costs about a fortieth of
 * swapcontext's, which makes a system call. */
typedef struct {
    void *context, *data;
} transfer;
transfer jump_fcontext(void *to, void *data);
void *make_fcontext(void *top, size_t size, void (*entry)(transfer));

enum { STACK_BYTES = 512 << 10, GUARD_BYTES = 64 << 10, STAGGER_BYTES = 320 };

struct kp_fiber {
    void *context;
    char *stack;
    void (*body)(void *);
    void *closure;
    bool busy;
};

static kp_fiber fibers[KP_MAX_FIBERS];
static size_t started;
static kp_fiber *idle[KP_MAX_FIBERS];
static size_t idle_count;

static struct {
    void *context;
    const void *stack;
    size_t stack_bytes;
} scheduler;

void kp_fiber_yield(void)
{
    void *saved = NULL;
    __sanitizer_start_switch_fiber(&saved, scheduler.stack, scheduler.stack_bytes);
    scheduler.context = jump_fcontext(scheduler.context, NULL).context;
    __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}

static void serve(transfer from)
{
    __sanitizer_finish_switch_fiber(NULL, &scheduler.stack, &scheduler.stack_bytes);
    scheduler.context = from.context;
    for (kp_fiber *self = from.data;;) {
        self->body(self->closure);
        self->busy = false;
        kp_fiber_yield();
    }
}

static kp_fiber *start_fiber(void)
{
    assert(started < KP_MAX_FIBERS);
    kp_fiber *fiber = &fibers[started++];
    if (!fiber->stack) {
        char *pages = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        kp_allocated(pages == MAP_FAILED ? NULL : pages);
        mprotect(pages, GUARD_BYTES, PROT_NONE);
        fiber->stack = pages + GUARD_BYTES;
    }
    __asan_unpoison_memory_region(fiber->stack, STACK_BYTES);
    /* Tops that all lay at one offset in their page would evict each other from the cache. */
    const size_t size = STACK_BYTES - started % 64 * STAGGER_BYTES;
    fiber->context = make_fcontext(fiber->stack + size, size, serve);
    return fiber;
}

kp_fiber *kp_fiber_take(void (*body)(void *), void *closure)
{
    kp_fiber *fiber = idle_count ? idle[--idle_count] : start_fiber();
    fiber->body = body;
    fiber->closure = closure;
    fiber->busy = true;
    return fiber;
}

bool kp_fiber_resume(kp_fiber *fiber)
{
    void *saved = NULL;
    __sanitizer_start_switch_fiber(&saved, fiber->stack, STACK_BYTES);
    fiber->context = jump_fcontext(fiber->context, fiber).context;
    __sanitizer_finish_switch_fiber(saved, NULL, NULL);
    if (!fiber->busy)
        idle[idle_count++] = fiber;
    return fiber->busy;
}

void kp_fiber_abandon_all(void)
{
    started = idle_count = 0;
}
