#include "library/derived.h"

#include "kernproof/library.h"

#include <stdatomic.h>
#include <string.h>

/* Both copies have null tensors, so that other buffers are no reason to derive again. */
typedef struct {
    atomic_bool busy;
    bool filled;
    kp_any_args before, after;
} memory;

static void swap_tensors(const kp_operation *operation, kp_any_args *args, void **others)
{
    for (const kp_tensor *tensor = operation->tensors; tensor->name; tensor++, others++) {
        void *other = *others;
        memcpy(others, args->bytes + tensor->offset, sizeof other);
        memcpy(args->bytes + tensor->offset, &other, sizeof other);
    }
}

static kp_status recall(const kp_operation *operation, memory *last, kp_any_args *args)
{
    const size_t size = operation->args_size;
    void *tensors[KP_LIBRARY_MAX_TENSORS] = {0};
    kp_status status = KP_OK;
    swap_tensors(operation, args, tensors);
    if (last->filled && memcmp(&last->before, args, size) == 0) {
        memcpy(args, &last->after, size);
    } else {
        memcpy(&last->before, args, size);
        status = kp_arguments_prepare(operation, args);
        memcpy(&last->after, args, size);
        last->filled = status == KP_OK;
    }
    swap_tensors(operation, args, tensors);
    return status;
}

kp_status kp_derive(const kp_known_op *op, kp_any_args *args)
{
    static memory memories[KP_LIBRARY_MAX_OPS];
    memory *last = &memories[op->index];
    if (!op->operation->prepare || atomic_exchange(&last->busy, true))
        return kp_arguments_prepare(op->operation, args);
    const kp_status status = recall(op->operation, last, args);
    atomic_store_explicit(&last->busy, false, memory_order_release);
    return status;
}
