#include "harness/check/stage.h"

#include "harness/support/memory.h"

#include <stdlib.h>

enum { ALIGNMENT = 256, SHIFT_STEP = 64 << 10, SHIFTS = 256 };

static size_t padded(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* What a tensor or the workspace may take besides itself. */
static size_t surroundings(const kp_backend *backend)
{
    return 2 * backend->guard_bytes + ALIGNMENT + (backend->gpu ? (size_t)SHIFT_STEP * SHIFTS : 0);
}

static double needed_bytes(const kp_backend *backend, const kp_instance *instance, size_t workspace)
{
    double bytes = (double)workspace + ALIGNMENT + (double)surroundings(backend);
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &instance->tensors[t];
        bytes += (double)padded(tensor->bytes) * (1 + tensor->read) + (double)surroundings(backend);
    }
    return bytes;
}

static bool no_room(const kp_backend *backend, const kp_instance *instance, double bytes,
                    kp_error *error)
{
    return kp_fail(error, KP_EXIT_MACHINE, "%s at this size needs %s, and %s has room for %s",
                   instance->op->about.name, kp_bytes_text(bytes).text,
                   backend->gpu ? "the GPU" : "the emulator",
                   kp_bytes_text((double)backend->capacity).text);
}

bool kp_stage_fits(const kp_backend *backend, const kp_instance *instance, size_t workspace_bytes,
                   kp_error *error)
{
    const double bytes = needed_bytes(backend, instance, workspace_bytes);
    return bytes <= (double)backend->capacity || no_room(backend, instance, bytes, error);
}

static size_t misalignment(const kp_stage *stage, size_t t)
{
    return stage->misaligned ? kp_dtype_size(stage->instance->tensors[t].dtype) : 0;
}

static void place(kp_stage *stage, size_t t, char *at)
{
    const kp_host_tensor *tensor = &stage->instance->tensors[t];
    stage->placed[t] = tensor->read || tensor->written ? at + misalignment(stage, t) : NULL;
    kp_args_point(stage->instance->op, stage->args, t, stage->placed[t]);
}

static void copy_inputs(const kp_stage *stage, bool updated)
{
    for (size_t t = 0; t < stage->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &stage->instance->tensors[t];
        if (tensor->read && tensor->written == updated)
            stage->backend->copy(stage->placed[t], stage->clean[t], tensor->bytes);
    }
}

/* Seed 0 shifts nothing. */
static void lay_out(kp_stage *stage, uint64_t seed)
{
    const size_t guard = stage->backend->guard_bytes;
    const size_t count = stage->instance->op->tensor_count;
    char *next = stage->arena + stage->clean_bytes;
    for (size_t t = 0; t <= count; t++) {
        next += guard + (seed ? (size_t)kp_random_below(seed, (int64_t)t, SHIFTS) * SHIFT_STEP : 0);
        if (t == count)
            break;
        place(stage, t, next);
        next += padded(stage->instance->tensors[t].bytes) + ALIGNMENT + guard;
    }
    stage->workspace = next;
}

void kp_stage_move(kp_stage *stage, uint64_t seed)
{
    if (stage->exact || !stage->backend->gpu)
        return;
    lay_out(stage, seed | 1U);
    copy_inputs(stage, false);
}

static uint64_t digest(const kp_stage *stage, const void *data, kp_dtype dtype, int64_t count)
{
    kp_survey survey;
    stage->backend->survey(data, dtype, count, stage->poison, &survey);
    return survey.digest;
}

void kp_stage_upload(kp_stage *stage)
{
    for (size_t t = 0; t < stage->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &stage->instance->tensors[t];
        if (!tensor->read)
            continue;
        stage->backend->upload(stage->clean[t], tensor->data, tensor->bytes);
        stage->digests[t] = digest(stage, stage->clean[t], tensor->dtype, tensor->count);
    }
    copy_inputs(stage, false);
}

static bool allocate_exactly(kp_stage *stage)
{
    for (size_t t = 0; t < stage->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &stage->instance->tensors[t];
        void **own = &stage->allocations[2 * t];
        own[0] = stage->backend->allocate(misalignment(stage, t) + tensor->bytes);
        own[1] = stage->backend->allocate(tensor->read ? tensor->bytes : 0);
        if (!own[0] || !own[1])
            return false;
        place(stage, t, own[0]);
        stage->clean[t] = own[1];
    }
    return true;
}

static bool carve_arena(kp_stage *stage, size_t bytes)
{
    stage->arena = stage->backend->arena(bytes);
    if (!stage->arena)
        return false;
    for (size_t t = 0; t < stage->instance->op->tensor_count; t++) {
        stage->clean[t] = stage->arena + stage->clean_bytes;
        if (stage->instance->tensors[t].read)
            stage->clean_bytes += padded(stage->instance->tensors[t].bytes);
    }
    lay_out(stage, 0);
    return true;
}

bool kp_stage_open(kp_stage *stage, size_t most_workspace, kp_error *error)
{
    const double bytes = needed_bytes(stage->backend, stage->instance, most_workspace);
    stage->args = kp_args_copy(stage->instance->op, stage->instance->args);
    if (!(stage->exact ? allocate_exactly(stage) : carve_arena(stage, (size_t)bytes)))
        return no_room(stage->backend, stage->instance, bytes, error);
    kp_stage_upload(stage);
    return true;
}

void kp_stage_close(kp_stage *stage)
{
    for (size_t i = 0; i < KP_COUNT(stage->allocations); i++)
        if (stage->allocations[i])
            stage->backend->release(stage->allocations[i]);
    if (stage->exact && stage->workspace)
        stage->backend->release(stage->workspace);
    free(stage->args);
    *stage = (kp_stage){0};
}

void kp_stage_restore(const kp_stage *stage)
{
    copy_inputs(stage, true);
}

static void poison_region(const kp_stage *stage, char *data, size_t bytes, bool inside)
{
    const kp_backend *backend = stage->backend;
    if (!stage->exact) {
        backend->fill(data - backend->guard_bytes, stage->poison, backend->guard_bytes);
        backend->fill(data + bytes, stage->poison, backend->guard_bytes);
    }
    /* compute-sanitizer looks for reads of unwritten memory, which poison would hide. */
    if (inside && !(stage->exact && backend->gpu))
        backend->fill(data, stage->poison, bytes);
}

void kp_stage_arm(kp_stage *stage, size_t workspace_bytes, uint8_t poison)
{
    stage->poison = poison;
    stage->workspace_bytes = workspace_bytes;
    if (stage->exact && !stage->keeps_workspace) {
        if (stage->workspace)
            stage->backend->release(stage->workspace);
        stage->workspace = kp_allocated(stage->backend->allocate(workspace_bytes));
    }
    for (size_t t = 0; t < stage->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &stage->instance->tensors[t];
        if (stage->placed[t])
            poison_region(stage, stage->placed[t], tensor->bytes, !tensor->read);
    }
    poison_region(stage, stage->workspace, workspace_bytes, !stage->keeps_workspace);
    kp_stage_restore(stage);
}

static bool guards_intact(const kp_stage *stage, const char *data, size_t bytes, const char *name,
                          kp_error *damage)
{
    const size_t guard = stage->backend->guard_bytes;
    for (int after = 0; after < 2 && !stage->exact; after++) {
        kp_survey survey;
        stage->backend->survey(after ? data + bytes : data - guard, KP_U8, (int64_t)guard,
                               stage->poison, &survey);
        if (survey.poisoned.count != guard)
            return kp_fail(damage, KP_EXIT_FAILED, "it writes %s of %s (%llu bytes changed)",
                           after ? "past the end" : "before the start", name,
                           guard - survey.poisoned.count);
    }
    return true;
}

bool kp_stage_intact(const kp_stage *stage, kp_error *damage)
{
    const kp_op *op = stage->instance->op;
    for (size_t t = 0; t < op->tensor_count; t++) {
        const kp_host_tensor *tensor = &stage->instance->tensors[t];
        if (!stage->placed[t])
            continue;
        if (!guards_intact(stage, stage->placed[t], tensor->bytes, op->tensors[t].name, damage))
            return false;
        if (!tensor->written &&
            digest(stage, stage->placed[t], tensor->dtype, tensor->count) != stage->digests[t])
            return kp_fail(damage, KP_EXIT_FAILED, "it changes its input %s", op->tensors[t].name);
    }
    return guards_intact(stage, stage->workspace, stage->workspace_bytes, "its workspace", damage);
}

uint64_t kp_stage_digest(const kp_stage *stage)
{
    uint64_t all = digest(stage, stage->workspace, KP_U8, (int64_t)stage->workspace_bytes);
    for (size_t t = 0; t < stage->instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &stage->instance->tensors[t];
        if (tensor->written)
            all = kp_random_bits(
                all ^ digest(stage, stage->placed[t], tensor->dtype, tensor->count), 0);
    }
    return all;
}

void *kp_stage_gather(const kp_stage *stage, const kp_expected *expected)
{
    const size_t size = kp_dtype_size(expected->rule.dtype);
    void *got = kp_alloc((size_t)expected->count, size);
    stage->backend->gather(got, stage->placed[expected->tensor], size, expected->indices,
                           expected->count);
    return got;
}
