#include "harness/backend/emu/scheduler.h"

#include "harness/backend/emu/fiber.h"
#include "harness/backend/tour.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LANES = 32, MAX_SITES = 64, STATIC_SHARED_BYTES = 48 << 10, MAX_BLOCK_DEPTH = 64 };

typedef struct {
    kp_fiber *fiber;
    kp_index3 index;
    uint32_t mask; /* of the exchange that it waits in */
} cuda_thread;

/* Sets of lanes. One that is in none of them stands at the block's barrier. */
typedef struct {
    uint32_t ready, exchanging, exited;
} warp;

typedef struct {
    const void *site;
    void *data;
    size_t bytes;
} shared_variable;

static struct {
    kp_schedule schedule;
    kp_error fault;

    void (*body)(void *);
    void *closure;
    uint32_t thread_count, current;
    cuda_thread threads[KP_MAX_FIBERS];
    warp warps[KP_MAX_FIBERS / LANES];
    uint64_t offered[LANES], exchanged[LANES];
    uint32_t at_barrier, votes, tally;
    int barrier_line;
    shared_variable shared[MAX_SITES]; /* the first is the dynamic memory */
    size_t shared_count, static_bytes;
} state;

#define set_fault(...) kp_set_error(&state.fault, KP_EXIT_FAILED, __VA_ARGS__)

static bool faulted(void)
{
    return state.fault.code != KP_EXIT_OK;
}

/* What running threads call. */

static void stop_thread(const char *reason)
{
    const kp_index3 block = kp_the_emulator.block;
    set_fault("%s (thread %u of block %u,%u,%u)", reason, state.current, block.x, block.y, block.z);
    kp_fiber_yield();
}

static uint32_t barrier(int line, bool vote)
{
    if (state.at_barrier++ && line != state.barrier_line)
        stop_thread(
            kp_brief_format("different barriers: lines %d and %d", state.barrier_line, line).text);
    state.barrier_line = line;
    state.votes += vote;
    kp_fiber_yield();
    return state.tally;
}

static const uint64_t *exchange(uint32_t mask, uint64_t value, uint32_t *arrived)
{
    cuda_thread *self = &state.threads[state.current];
    const uint32_t lane = state.current % LANES;
    if (!(mask >> lane & 1U))
        stop_thread("a lane is missing from the mask of its own warp operation");
    self->mask = mask;
    state.offered[lane] = value;
    state.warps[state.current / LANES].exchanging |= 1U << lane;
    kp_fiber_yield();
    *arrived = self->mask;
    return state.exchanged;
}

static void *add_shared(const void *site, size_t bytes)
{
    void *data = NULL;
    data = kp_allocated(posix_memalign(&data, 16, bytes ? bytes : 1) ? NULL : data);
    state.shared[state.shared_count++] = (shared_variable){site, data, bytes};
    return memset(data, 0xFF, bytes);
}

static void *shared(const void *site, size_t bytes)
{
    for (size_t i = 0; i < state.shared_count; i++)
        if (state.shared[i].site == site)
            return state.shared[i].data;
    state.static_bytes += bytes;
    if (state.shared_count == MAX_SITES || state.static_bytes > STATIC_SHARED_BYTES ||
        state.static_bytes + state.shared[0].bytes > KP_EMU_SHARED_BYTES)
        stop_thread("too much shared memory");
    return add_shared(site, bytes);
}

/* Scheduling. */

/* Wakes each group of lanes that all wait in an exchange with one mask. */
static void complete_exchanges(warp *w, cuda_thread *lanes)
{
    memcpy(state.exchanged, state.offered, sizeof state.exchanged);
    for (uint32_t open = w->exchanging; open;) {
        const uint32_t mask = lanes[__builtin_ctz(open)].mask;
        uint32_t group = 0;
        for (uint32_t rest = open; rest; rest &= rest - 1)
            if (lanes[__builtin_ctz(rest)].mask == mask)
                group |= rest & -rest;
        open &= ~group;
        if (group != (mask & ~w->exited))
            continue;
        for (uint32_t rest = group; rest; rest &= rest - 1)
            lanes[__builtin_ctz(rest)].mask = group;
        w->exchanging &= ~group;
        w->ready |= group;
    }
}

static void run_warp(uint32_t number)
{
    warp *w = &state.warps[number];
    cuda_thread *lanes = &state.threads[number * LANES];
    while (w->ready) {
        kp_tour order = kp_tour_start(&state.schedule, LANES);
        for (int i = 0; i < LANES; i++) {
            const uint32_t lane = (uint32_t)kp_tour_next(&order);
            if (!(w->ready >> lane & 1U))
                continue;
            state.current = number * LANES + lane;
            kp_the_emulator.thread = lanes[lane].index;
            kp_the_emulator.lane = lane;
            if (!lanes[lane].fiber)
                lanes[lane].fiber = kp_fiber_take(state.body, state.closure);
            if (!kp_fiber_resume(lanes[lane].fiber))
                w->exited |= 1U << lane;
            if (faulted())
                return;
        }
        w->ready = 0;
        if (w->exchanging)
            complete_exchanges(w, lanes);
    }
    if (w->exchanging)
        set_fault("a warp operation is not reached by every lane in its mask (warp %u of block %u)",
                  number, kp_the_emulator.block.x);
}

static void run_block(void)
{
    const uint32_t warps = (state.thread_count + LANES - 1) / LANES;
    for (size_t i = 0; i < state.shared_count; i++)
        memset(state.shared[i].data, 0xFF, state.shared[i].bytes);
    for (uint32_t i = 0; i < state.thread_count; i++)
        state.threads[i].fiber = NULL;
    memset(state.warps, 0, sizeof state.warps);
    if (state.thread_count % LANES)
        state.warps[warps - 1].exited = UINT32_MAX << state.thread_count % LANES;

    /* Threads that have exited are not waited for. */
    do {
        state.at_barrier = state.votes = 0;
        kp_tour order = kp_tour_start(&state.schedule, warps);
        for (uint32_t i = 0; i < warps && !faulted(); i++) {
            const uint32_t number = (uint32_t)kp_tour_next(&order);
            state.warps[number].ready = ~state.warps[number].exited;
            run_warp(number);
        }
        state.tally = state.votes;
    } while (!faulted() && state.at_barrier);
}

static kp_index3 position(uint64_t index, kp_index3 extent)
{
    return (kp_index3){(uint32_t)(index % extent.x), (uint32_t)(index / extent.x % extent.y),
                       (uint32_t)(index / extent.x / extent.y)};
}

static kp_status use_stream(kp_stream stream)
{
    if (stream && stream != kp_scheduler_stream()) /* null is the default stream */
        set_fault(KP_OTHER_STREAM);
    return faulted() ? KP_EMULATION_ERROR : KP_OK;
}

static kp_status launch(kp_stream stream, kp_index3 grid, kp_index3 block, size_t shared_bytes,
                        void (*body)(void *), void *closure)
{
    const uint64_t threads = (uint64_t)block.x * block.y * block.z;
    if (threads > KP_MAX_FIBERS || block.z > MAX_BLOCK_DEPTH || shared_bytes > KP_EMU_SHARED_BYTES)
        set_fault("illegal launch: blocks of %u x %u x %u threads with %zu bytes of shared memory",
                  block.x, block.y, block.z, shared_bytes);
    if (use_stream(stream) != KP_OK)
        return KP_EMULATION_ERROR;

    kp_the_emulator.grid_dim = grid;
    kp_the_emulator.block_dim = block;
    state.body = body;
    state.closure = closure;
    state.thread_count = (uint32_t)threads;
    for (uint32_t i = 0; i < threads; i++)
        state.threads[i].index = position(i, block);
    add_shared(NULL, shared_bytes);

    kp_tour order = kp_tour_start(&state.schedule, (uint64_t)grid.x * grid.y * grid.z);
    for (uint64_t i = 0; i < order.count && !faulted(); i++) {
        kp_the_emulator.block = position(kp_tour_next(&order), grid);
        run_block();
    }

    while (state.shared_count)
        free(state.shared[--state.shared_count].data);
    state.static_bytes = 0;
    if (faulted())
        kp_fiber_abandon_all();
    return faulted() ? KP_EMULATION_ERROR : KP_OK;
}

kp_emulator kp_the_emulator = {
    .struct_size = sizeof(kp_emulator),
    .launch = launch,
    .use_stream = use_stream,
    .barrier = barrier,
    .exchange = exchange,
    .shared = shared,
    .fault = stop_thread,
};

kp_stream kp_scheduler_stream(void)
{
    return (kp_stream)&state;
}

void kp_scheduler_set_order(kp_order order, uint64_t seed)
{
    state.schedule = (kp_schedule){order, seed, 0};
    state.fault = (kp_error){0};
}

const char *kp_scheduler_fault(void)
{
    return state.fault.message;
}
