#include "harness/backend/ptx/runtime/streams.h"

#include "harness/support/memory.h"

enum { LEGACY, HARNESS, FIRST_CREATED };
/* On a GPU a launcher that uses this default stream is given it, so here it is the harness's. */
static const uintptr_t PER_THREAD_HANDLE = 2;

typedef struct {
    ptx_stream_clock clock;
    bool used, blocking;
} stream;

typedef struct {
    ptx_stream_clock clock;
    uint64_t run;
} event_state;

static stream streams[PTX_MAX_STREAMS] = {[HARNESS].blocking = true};
static ptx_stream_clock host;
static uint64_t run;
static uint32_t last_created;

static void join(ptx_stream_clock *into, const ptx_stream_clock *from)
{
    for (int i = 0; i < PTX_MAX_STREAMS; i++)
        if (from->of[i] > into->of[i])
            into->of[i] = from->of[i];
}

/* The stream, knowing all that its next operation would wait for. */
static stream *stream_of(void *handle)
{
    const uintptr_t offset = (uintptr_t)handle - (uintptr_t)streams;
    stream *s = &streams[offset < sizeof streams                  ? offset / sizeof *s
                         : (uintptr_t)handle == PER_THREAD_HANDLE ? HARNESS
                                                                  : LEGACY];
    join(&s->clock, &host);
    if (s->blocking)
        join(&s->clock, &streams[LEGACY].clock);
    for (int i = 0; s == &streams[LEGACY] && i < PTX_MAX_STREAMS; i++)
        if (streams[i].blocking)
            join(&s->clock, &streams[i].clock);
    return s;
}

void *ptx_harness_stream(void)
{
    return &streams[HARNESS];
}

void ptx_streams_reset(void)
{
    host = (ptx_stream_clock){0};
    for (int i = 0; i < PTX_MAX_STREAMS; i++)
        streams[i].clock = host;
    run++;
}

bool ptx_streams_are_joined(void)
{
    const ptx_stream_clock *known = &stream_of(ptx_harness_stream())->clock;
    for (int i = 0; i < PTX_MAX_STREAMS; i++)
        if (streams[i].clock.of[i] > known->of[i])
            return false;
    return true;
}

/* In turn, since a stream follows the work of the one that had its number before. */
void *ptx_create_stream(bool blocking)
{
    for (int tries = 0; tries < PTX_MAX_STREAMS; tries++) {
        last_created = (last_created + 1) % PTX_MAX_STREAMS;
        stream *s = &streams[last_created];
        if (last_created >= FIRST_CREATED && !s->used) {
            s->used = true;
            s->blocking = blocking;
            return s;
        }
    }
    return NULL;
}

bool ptx_stream_blocks(void *handle)
{
    const stream *s = stream_of(handle);
    return s->blocking || s == &streams[LEGACY];
}

void ptx_destroy_stream(void *handle)
{
    stream_of(handle)->used = false;
}

const ptx_stream_clock *ptx_enqueue(void *handle, uint32_t *number)
{
    stream *s = stream_of(handle);
    *number = (uint32_t)(s - streams);
    s->clock.of[*number]++;
    return &s->clock;
}

void *ptx_create_event(void)
{
    return kp_alloc(1, sizeof(event_state));
}

void ptx_record_event(void *event, void *handle)
{
    *(event_state *)event = (event_state){stream_of(handle)->clock, run};
}

static void join_event(ptx_stream_clock *into, const event_state *event)
{
    if (event->run == run)
        join(into, &event->clock);
}

void ptx_wait_event(void *handle, void *event)
{
    join_event(&stream_of(handle)->clock, event);
}

void ptx_synchronize(void *event)
{
    if (event)
        join_event(&host, event);
    for (int i = 0; !event && i < PTX_MAX_STREAMS; i++)
        join(&host, &streams[i].clock);
}
