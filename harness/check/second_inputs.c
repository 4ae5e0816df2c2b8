#include "harness/check/second_inputs.h"

#include "harness/support/buffer.h"

bool kp_second_inputs_make(kp_second_inputs *second, const kp_instance *first,
                           const kp_values *values, kp_error *error)
{
    const kp_op *op = first->op;
    size_t bytes = 0;
    for (size_t t = 0; t < op->tensor_count; t++)
        bytes += first->tensors[t].read ? first->tensors[t].bytes : 0;
    /* A 16-bit input takes three times its size, and the first inputs are held too. */
    if (bytes == 0 || bytes > kp_host_capacity() / 8)
        return true;

    /* The structure comes from the first seed, so that shapes and derived values are the same. */
    const kp_sources generated = {0};
    kp_instance *instance = &second->instance;
    if (!kp_instance_shape(instance, op, values, &generated, first->seed, error))
        return false;
    instance->seed = kp_random_bits(first->seed, -1);
    bool ok = kp_instance_fill(instance, &generated, error);
    for (size_t t = 0; ok && t < op->tensor_count; t++)
        if (instance->tensors[t].written)
            ok = kp_expect_sample(&second->expected[t], instance, t, error);
    return ok;
}

void kp_second_inputs_free(kp_second_inputs *second)
{
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        kp_expected_free(&second->expected[t]);
    kp_instance_free(&second->instance);
}

/* Puts these inputs on the fixture, and swaps its samples with those that `second` holds. */
static void switch_inputs(kp_fixture *fixture, const kp_instance *instance,
                          kp_second_inputs *second)
{
    for (size_t t = 0; t < KP_MAX_TENSORS; t++) {
        const kp_expected other = fixture->expected[t];
        fixture->expected[t] = second->expected[t];
        second->expected[t] = other;
    }
    fixture->buffers.instance = instance;
    fixture->buffers.keeps_workspace = instance == &second->instance;
    kp_buffers_upload(&fixture->buffers);
}

bool kp_second_inputs_check(kp_second_inputs *second, kp_trial *trial)
{
    kp_fixture *fixture = trial->fixture;
    const kp_instance *first = fixture->buffers.instance;
    if (!second->instance.op)
        return true;
    /* On a GPU the last launch was only recorded, and left nothing but poison. */
    if (fixture->buffers.backend->gpu && !kp_trial_run(trial, KP_POISON_NAN, KP_FORWARD))
        return false;

    kp_trial next = *trial;
    next.judged = false;
    switch_inputs(fixture, &second->instance, second);
    const bool passes = kp_trial_run(&next, KP_POISON_NAN, KP_FORWARD) && kp_trial_judge(&next, "");
    switch_inputs(fixture, first, second);
    if (passes)
        return true;
    next.judged = true;
    *trial = next;
    return kp_trial_end(trial, next.verdict,
                        "on other inputs, as when it keeps something from its last launch: %s",
                        next.reason.message);
}
