#include "harness/check/buffers.h"

#include "harness/support/memory.h"

#include <stdlib.h>

enum { ALIGNMENT = 256, SHIFT_STEP = 64 << 10, SHIFTS = 256 };

static size_t padded(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* What a tensor or the workspace may take besides itself. */
static size_t surroundings(kp_memory_limits memory)
{
    return 2 * memory.guard_bytes + ALIGNMENT + (memory.on_gpu ? (size_t)SHIFT_STEP * SHIFTS : 0);
}

static double needed_bytes(kp_memory_limits memory, const kp_instance *instance, size_t workspace)
{
    double bytes = (double)workspace + ALIGNMENT + (double)surroundings(memory);
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &instance->tensors[t];
        bytes += (double)padded(tensor->bytes) * (1 + tensor->read) + (double)surroundings(memory);
    }
    return bytes;
}

static bool no_room(kp_memory_limits memory, const kp_instance *instance, double bytes,
                    kp_error *error)
{
    return kp_fail(error, KP_EXIT_MACHINE, "%s at this size needs %s, and %s has room for %s",
                   instance->op->about.name, kp_bytes_text(bytes).text,
                   memory.on_gpu ? "the GPU" : "the emulator",
                   kp_bytes_text((double)memory.capacity).text);
}

bool kp_buffers_fits(kp_memory_limits memory, const kp_instance *instance, size_t workspace_bytes,
                     kp_error *error)
{
    const double bytes = needed_bytes(memory, instance, workspace_bytes);
    return bytes <= (double)memory.capacity || no_room(memory, instance, bytes, error);
}

static size_t misalignment(const kp_buffers *buffers, size_t t)
{
    return buffers->misaligned ? kp_dtype_size(buffers->instance->tensors[t].dtype) : 0;
}

static void place(kp_buffers *buffers, size_t t, char *at)
{
    const kp_host_tensor *tensor = &buffers->instance->tensors[t];
    buffers->placed[t] = tensor->read || tensor->written ? at + misalignment(buffers, t) : NULL;
    kp_args_point(buffers->instance->op, buffers->args, t, buffers->placed[t]);
}

static void copy_inputs(const kp_buffers *buffers, bool updated)
{
    for (size_t t = 0; t < buffers->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &buffers->instance->tensors[t];
        if (tensor->read && tensor->written == updated)
            buffers->backend->copy(buffers->placed[t], buffers->clean[t], tensor->bytes);
    }
}

/* Seed 0 shifts nothing. */
static void lay_out(kp_buffers *buffers, uint64_t seed)
{
    const size_t guard = buffers->backend->guard_bytes;
    const size_t count = buffers->instance->op->tensor_count;
    char *next = buffers->arena + buffers->clean_bytes;
    for (size_t t = 0; t <= count; t++) {
        next += guard + (seed ? (size_t)kp_random_below(seed, (int64_t)t, SHIFTS) * SHIFT_STEP : 0);
        if (t == count)
            break;
        place(buffers, t, next);
        next += padded(buffers->instance->tensors[t].bytes) + ALIGNMENT + guard;
    }
    buffers->workspace = next;
}

void kp_buffers_move(kp_buffers *buffers, uint64_t seed)
{
    if (buffers->exact || !buffers->backend->gpu)
        return;
    lay_out(buffers, seed | 1U);
    copy_inputs(buffers, false);
}

static uint64_t digest(const kp_buffers *buffers, const void *data, kp_dtype dtype, int64_t count)
{
    kp_scan scan;
    buffers->backend->scan(data, dtype, count, buffers->poison, &scan);
    return scan.digest;
}

void kp_buffers_upload(kp_buffers *buffers)
{
    for (size_t t = 0; t < buffers->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &buffers->instance->tensors[t];
        if (!tensor->read)
            continue;
        buffers->backend->upload(buffers->clean[t], tensor->data, tensor->bytes);
        buffers->digests[t] = digest(buffers, buffers->clean[t], tensor->dtype, tensor->count);
    }
    copy_inputs(buffers, false);
}

static bool allocate_exactly(kp_buffers *buffers)
{
    for (size_t t = 0; t < buffers->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &buffers->instance->tensors[t];
        void **own = &buffers->allocations[2 * t];
        own[0] = buffers->backend->allocate(misalignment(buffers, t) + tensor->bytes);
        own[1] = buffers->backend->allocate(tensor->read ? tensor->bytes : 0);
        if (!own[0] || !own[1])
            return false;
        place(buffers, t, own[0]);
        buffers->clean[t] = own[1];
    }
    return true;
}

static bool carve_arena(kp_buffers *buffers, size_t bytes)
{
    buffers->arena = buffers->backend->arena(bytes);
    if (!buffers->arena)
        return false;
    for (size_t t = 0; t < buffers->instance->op->tensor_count; t++) {
        buffers->clean[t] = buffers->arena + buffers->clean_bytes;
        if (buffers->instance->tensors[t].read)
            buffers->clean_bytes += padded(buffers->instance->tensors[t].bytes);
    }
    lay_out(buffers, 0);
    return true;
}

bool kp_buffers_open(kp_buffers *buffers, size_t most_workspace, kp_error *error)
{
    const kp_memory_limits memory = kp_memory_limits_of(buffers->backend);
    const double bytes = needed_bytes(memory, buffers->instance, most_workspace);
    buffers->args = kp_args_copy(buffers->instance->op, buffers->instance->args);
    if (!(buffers->exact ? allocate_exactly(buffers) : carve_arena(buffers, (size_t)bytes)))
        return no_room(memory, buffers->instance, bytes, error);
    kp_buffers_upload(buffers);
    return true;
}

void kp_buffers_close(kp_buffers *buffers)
{
    for (size_t i = 0; i < KP_COUNT(buffers->allocations); i++)
        if (buffers->allocations[i])
            buffers->backend->release(buffers->allocations[i]);
    if (buffers->exact && buffers->workspace)
        buffers->backend->release(buffers->workspace);
    free(buffers->args);
    *buffers = (kp_buffers){0};
}

void kp_buffers_restore(const kp_buffers *buffers)
{
    copy_inputs(buffers, true);
}

static void poison_guards(const kp_buffers *buffers, char *data, size_t bytes)
{
    const kp_backend *backend = buffers->backend;
    backend->fill(data - backend->guard_bytes, buffers->poison, backend->guard_bytes);
    backend->fill(data + bytes, buffers->poison, backend->guard_bytes);
}

void kp_buffers_poison_again(const kp_buffers *buffers)
{
    const kp_backend *backend = buffers->backend;
    kp_buffers_restore(buffers);
    /* compute-sanitizer looks for reads of unwritten memory, which poison would hide. */
    if (buffers->exact && backend->gpu)
        return;
    for (size_t t = 0; t < buffers->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &buffers->instance->tensors[t];
        if (tensor->written && !tensor->read)
            backend->fill(buffers->placed[t], buffers->poison, tensor->bytes);
    }
    if (!buffers->keeps_workspace)
        backend->fill(buffers->workspace, buffers->poison, buffers->workspace_bytes);
}

void kp_buffers_poison(kp_buffers *buffers, size_t workspace_bytes, uint8_t poison)
{
    buffers->poison = poison;
    buffers->workspace_bytes = workspace_bytes;
    if (!buffers->exact) {
        for (size_t t = 0; t < buffers->instance->op->tensor_count; t++)
            if (buffers->placed[t])
                poison_guards(buffers, buffers->placed[t], buffers->instance->tensors[t].bytes);
        poison_guards(buffers, buffers->workspace, workspace_bytes);
    } else if (!buffers->keeps_workspace) {
        if (buffers->workspace)
            buffers->backend->release(buffers->workspace);
        buffers->workspace = kp_allocated(buffers->backend->allocate(workspace_bytes));
    }
    kp_buffers_poison_again(buffers);
}

static bool guards_intact(const kp_buffers *buffers, const char *data, size_t bytes,
                          const char *name, kp_error *damage)
{
    const size_t guard = buffers->backend->guard_bytes;
    for (int after = 0; after < 2 && !buffers->exact; after++) {
        kp_scan scan;
        buffers->backend->scan(after ? data + bytes : data - guard, KP_U8, (int64_t)guard,
                               buffers->poison, &scan);
        if (scan.poisoned.count != guard)
            return kp_fail(damage, KP_EXIT_FAILED, "it writes %s of %s (%llu bytes changed)",
                           after ? "past the end" : "before the start", name,
                           guard - scan.poisoned.count);
    }
    return true;
}

bool kp_buffers_intact(const kp_buffers *buffers, kp_error *damage)
{
    const kp_op *op = buffers->instance->op;
    for (size_t t = 0; t < op->tensor_count; t++) {
        const kp_host_tensor *tensor = &buffers->instance->tensors[t];
        if (!buffers->placed[t])
            continue;
        if (!guards_intact(buffers, buffers->placed[t], tensor->bytes, op->tensors[t].name, damage))
            return false;
        if (!tensor->written && digest(buffers, buffers->placed[t], tensor->dtype, tensor->count) !=
                                    buffers->digests[t])
            return kp_fail(damage, KP_EXIT_FAILED, "it changes its input %s", op->tensors[t].name);
    }
    return guards_intact(buffers, buffers->workspace, buffers->workspace_bytes, "its workspace",
                         damage);
}

uint64_t kp_buffers_digest(const kp_buffers *buffers)
{
    uint64_t all = digest(buffers, buffers->workspace, KP_U8, (int64_t)buffers->workspace_bytes);
    for (size_t t = 0; t < buffers->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &buffers->instance->tensors[t];
        if (tensor->written)
            all = kp_random_bits(
                all ^ digest(buffers, buffers->placed[t], tensor->dtype, tensor->count), 0);
    }
    return all;
}

void *kp_buffers_gather(const kp_buffers *buffers, const kp_expected *expected)
{
    const size_t size = kp_dtype_size(expected->tolerance.dtype);
    void *got = kp_alloc((size_t)expected->count, size);
    buffers->backend->gather(got, buffers->placed[expected->tensor], size, expected->indices,
                             expected->count);
    return got;
}
