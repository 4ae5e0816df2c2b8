#include "library/sources.h"

#include "library/failure.h"
#include "library/picks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static kp_pick_table built_in;

static void bind_built_in(void)
{
    static kp_entry entries[KP_PICK_COUNT + 1];
    kp_table_bind(&built_in, entries, kp_picks, KP_PICK_COUNT);
}

const kp_pick_table *kp_built_in_picks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, bind_built_in);
    return &built_in;
}

/* One allocation: this, its entries, its picks, and their text. */
typedef struct copy {
    kp_pick_table table;
    struct copy *earlier; /* kept, as other threads and kp_choices may still point into it */
    kp_entry entries[];
} copy;

static _Atomic(copy *) newest;
static _Atomic(const kp_pick_table *) in_force;

const kp_pick_table *kp_callers_picks(void)
{
    return atomic_load_explicit(&in_force, memory_order_acquire);
}

/* Reads a caller's pick, and returns the bytes of its text. If `room` is not null, the text moves
 * there. A null string stands for an empty one. */
static size_t read_pick(kp_pick *pick, const void *given, size_t size, char *room)
{
    kp_copy_sized(pick, sizeof *pick, given, size);
    const char **texts[] = {&pick->gpu, &pick->op, &pick->settings, &pick->variant, &pick->knobs};
    size_t bytes = 0;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        const char *text = *texts[i] ? *texts[i] : "";
        const size_t length = strlen(text) + 1;
        if (room)
            *texts[i] = memcpy(room + bytes, text, length);
        bytes += length;
    }
    return bytes;
}

kp_status kp_library_use_picks(const kp_pick *picks, size_t count, size_t pick_size)
{
    if (count == 0) {
        atomic_store(&in_force, NULL);
        return KP_OK;
    }
    if (!picks)
        return kp_refuse(KP_BAD_PICKS, "the picks are null");
    const char *const given = (const char *)picks;
    size_t bytes = sizeof(copy) + count * (sizeof(kp_entry) + sizeof(kp_pick));
    for (size_t i = 0; i < count; i++)
        bytes += read_pick(&(kp_pick){0}, given + i * pick_size, pick_size, NULL);
    copy *made = malloc(bytes);
    if (!made)
        return kp_refuse(KP_BAD_PICKS, "there is no memory for %zu picks", count);

    kp_pick *copies = (kp_pick *)(void *)(made->entries + count);
    char *room = (char *)(copies + count);
    for (size_t i = 0; i < count; i++)
        room += read_pick(&copies[i], given + i * pick_size, pick_size, room);
    if (kp_table_bind(&made->table, made->entries, copies, count) == 0) {
        free(made);
        return kp_refuse(KP_BAD_PICKS, "no pick names a variant that this library can use");
    }
    made->earlier = atomic_exchange(&newest, made);
    atomic_store(&in_force, &made->table);
    return KP_OK;
}
