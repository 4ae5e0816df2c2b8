#include "library/derived.h"

#include "library/failure.h"

#include <stdatomic.h>

enum { CACHE_ENTRIES = 64 };

/* Both copies have null tensors, so that other buffers are no reason to derive again. */
typedef struct {
    atomic_bool busy;
    const kp_op *op;
    kp_any_args before, after;
} cache_entry;

kp_status kp_derive(const kp_op *op, kp_any_args *args)
{
    const char *cause = op->about.prepare ? op->about.prepare(args) : NULL;
    return cause ? kp_refuse(KP_BAD_ARGUMENTS, "%s: %s", op->about.name, cause) : KP_OK;
}

static cache_entry *entry_for(const kp_op *op, const kp_any_args *args)
{
    static cache_entry cache[CACHE_ENTRIES];
    uint64_t key = kp_op_index(op);
    for (size_t p = 0; p < op->param_count; p++)
        key = key * 1000003 + kp_float_bits((float)kp_args_get(&op->params[p], args));
    return &cache[kp_random_below(key, 0, CACHE_ENTRIES)];
}

static kp_status look_up(const kp_op *op, cache_entry *entry, kp_any_args *args)
{
    const size_t size = op->about.args_size;
    if (entry->op == op && memcmp(&entry->before, args, size) == 0) {
        memcpy(args, &entry->after, size);
        return KP_OK;
    }
    memcpy(&entry->before, args, size);
    const kp_status status = kp_derive(op, args);
    memcpy(&entry->after, args, size);
    entry->op = status == KP_OK ? op : NULL;
    return status;
}

kp_status kp_derive_cached(const kp_op *op, kp_any_args *args)
{
    cache_entry *entry = op->about.prepare ? entry_for(op, args) : NULL;
    if (!entry || atomic_exchange(&entry->busy, true))
        return kp_derive(op, args);
    const size_t count = op->tensor_count;
    const void *tensors[KP_MAX_TENSORS];
    for (size_t t = 0; t < count; t++) {
        tensors[t] = kp_args_pointer(op, args, t);
        kp_args_point(op, args, t, NULL);
    }
    const kp_status status = look_up(op, entry, args);
    atomic_store_explicit(&entry->busy, false, memory_order_release);
    for (size_t t = 0; t < count; t++)
        kp_args_point(op, args, t, tensors[t]);
    return status;
}

/* Never zero, which is what arguments start with. */
static uint32_t checksum_of(const kp_op *op, const void *args)
{
    return op->about.checksum(args) | 1;
}

void kp_mark_prepared(const kp_op *op, void *args, size_t size, bool accepted)
{
    if (!op->about.checksum || op->about.checksum_offset + sizeof(uint32_t) > size)
        return;
    const uint32_t checksum = accepted ? checksum_of(op, args) : 0;
    memcpy((char *)args + op->about.checksum_offset, &checksum, sizeof checksum);
}

bool kp_is_prepared(const kp_op *op, const kp_any_args *args)
{
    if (!op->about.checksum)
        return true;
    const uint32_t checksum = checksum_of(op, args);
    return memcmp(args->bytes + op->about.checksum_offset, &checksum, sizeof checksum) == 0;
}
