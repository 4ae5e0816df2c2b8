/* The back end that runs .cu files on the CPU, as the host compiler builds them. */
#include "harness/backend/difference.h"
#include "harness/backend/emu/scheduler.h"
#include "harness/support/buffer.h"

#include <stdlib.h>
#include <sys/mman.h>

static const size_t LEAST_ARENA_BYTES = (size_t)64 << 20;

static void *arena(size_t bytes)
{
    /* Unmapped space on both sides makes a wild write a crash, not damage to the harness. */
    const size_t guard =
        kp_address_space() >> 35 ? (size_t)1 << 30 : kp_address_space() >> 25 << 20;
    static char *pages;
    static size_t size;
    if (pages && bytes <= size)
        return pages + guard;
    if (pages)
        munmap(pages, size + 2 * guard);
    size = bytes > LEAST_ARENA_BYTES ? bytes : LEAST_ARENA_BYTES;
    pages = mmap(NULL, size + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED && mprotect(pages + guard, size, PROT_READ | PROT_WRITE) == 0)
        return pages + guard;
    if (pages != MAP_FAILED)
        munmap(pages, size + 2 * guard);
    pages = NULL;
    return NULL;
}

static void *allocate(size_t bytes)
{
    void *data = NULL;
    return posix_memalign(&data, 256, bytes) == 0 ? data : NULL;
}

static void copy(void *to, const void *from, size_t bytes)
{
    if (bytes)
        memcpy(to, from, bytes);
}

static void fill(void *data, uint8_t byte, size_t bytes)
{
    if (bytes)
        memset(data, byte, bytes);
}

static void gather(void *to, const void *from, size_t element_bytes, const int64_t *indices,
                   int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        kp_write_bits(to, element_bytes, i, kp_read_bits(from, element_bytes, indices[i]));
}

static void note(kp_places *places, int64_t index)
{
    if (places->count++ < KP_SCAN_PLACES)
        places->at[places->noted++] = index;
}

static void scan(const void *data, kp_dtype dtype, int64_t count, uint8_t poison, kp_scan *found)
{
    const size_t size = kp_dtype_size(dtype);
    const uint64_t poisoned = kp_poison_bits(dtype, poison);
    const uint64_t exponent = kp_exponent_mask(dtype);
    *found = (kp_scan){0};
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = kp_read_bits(data, size, i);
        found->digest += kp_scan_term(bits, i);
        if (bits == poisoned)
            note(&found->poisoned, i);
        else if (exponent && (bits & exponent) == exponent)
            note(&found->nonfinite, i);
    }
}

static void rank_differences(const kp_difference_search *search)
{
    for (int64_t i = 0; i < search->count; i++) {
        const uint64_t a = kp_read_bits(search->a, search->element_bytes, i);
        const uint64_t b = kp_read_bits(search->b, search->element_bytes, i);
        if (a != b)
            kp_rank_difference(search, &search->segments[i / search->segment_length],
                               i % search->segment_length, a, b);
    }
}

static const char *finish(void)
{
    return NULL;
}

/* A launcher may have dropped the emulator's status, so its fault counts in any case. */
static const char *explain(kp_status status)
{
    (void)status;
    return *kp_scheduler_fault() ? kp_scheduler_fault() : NULL;
}

static const kp_backend *open_emu(int device, cJSON *environment, bool *absent, kp_error *error)
{
    (void)device, (void)environment, (void)error;
    *absent = false;
    static kp_backend backend = {
        .id = KP_EMULATED,
        .device = {KP_EMU_DEVICE},
        .context = {.struct_size = sizeof(kp_context),
                    .device = &backend.device,
                    .emulator = &kp_the_emulator},
        .guard_bytes = 4096,
        .arena = arena,
        .allocate = allocate,
        .release = free,
        .upload = copy,
        .download = copy,
        .copy = copy,
        .fill = fill,
        .gather = gather,
        .scan = scan,
        .rank_differences = rank_differences,
        .set_order = kp_scheduler_set_order,
        .finish = finish,
        .explain = explain,
    };
    backend.context.stream = kp_scheduler_stream();
    backend.capacity = kp_host_capacity() / 2; /* the host's own copies need the rest */
    return &backend;
}

const kp_backend_type kp_emu_backend = {.build = KP_EMU_BUILD, .open = open_emu};
