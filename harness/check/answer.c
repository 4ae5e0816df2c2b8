#include "harness/check/answer.h"

#include "harness/support/buffer.h"
#include "harness/support/memory.h"

#include <stdlib.h>

bool kp_answer_download(kp_answer *answer, const kp_buffers *buffers, size_t tensor,
                        kp_error *error)
{
    const size_t bytes = buffers->instance->tensors[tensor].bytes;
    answer->outputs[tensor] = kp_buffer(bytes);
    if (!answer->outputs[tensor])
        return kp_fail(error, KP_EXIT_MACHINE, "the host has no room for the whole of %s",
                       buffers->instance->op->tensors[tensor].name);
    buffers->backend->download(answer->outputs[tensor], buffers->placed[tensor], bytes);
    return true;
}

bool kp_answer_download_all(kp_answer *answer, const kp_buffers *buffers, kp_error *error)
{
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        if (buffers->instance->tensors[t].written && !kp_answer_download(answer, buffers, t, error))
            return false;
    return true;
}

void kp_answer_free(kp_answer *answer)
{
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        free(answer->outputs[t]);
    *answer = (kp_answer){0};
}

bool kp_expect_of(kp_expected *own, const kp_expected *common, const kp_instance *instance,
                  const kp_answer *answer, kp_error *error)
{
    *own = *common;
    own->tolerance.precision = answer->precision;
    if (!instance->op->reference.reads_outputs)
        return true;
    kp_instance seen = *instance;
    seen.args = kp_args_copy(instance->op, instance->args);
    for (size_t t = 0; t < instance->op->tensor_count; t++)
        if (answer->outputs[t] && !instance->tensors[t].read)
            kp_args_point(instance->op, seen.args, t, answer->outputs[t]);
    /* The values on the unrounded inputs belong to another of the right answers. */
    own->unrounded = NULL;
    own->truths = kp_alloc((size_t)own->count, sizeof *own->truths);
    const bool ok = kp_ask_reference(own, &seen, error);
    free(seen.args);
    return ok;
}

void kp_own_expected_free(kp_expected *own, const kp_expected *common)
{
    if (own->truths != common->truths)
        free(own->truths);
    *own = (kp_expected){0};
}
