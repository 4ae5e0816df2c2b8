#include "harness/check/sequel.h"

static const size_t MAX_INPUT_BYTES = (size_t)256 << 20;

bool kp_sequel_make(kp_sequel *sequel, const kp_instance *first, const kp_values *values,
                    kp_error *error)
{
    const kp_op *op = first->op;
    size_t bytes = 0;
    for (size_t t = 0; t < op->tensor_count; t++)
        bytes += first->tensors[t].read ? first->tensors[t].bytes : 0;
    if (bytes == 0 || bytes > MAX_INPUT_BYTES)
        return true;

    /* The structure comes from the first seed, so that shapes and derived values are the same. */
    const kp_sources generated = {0};
    kp_instance *instance = &sequel->instance;
    if (!kp_instance_shape(instance, op, values, &generated, first->seed, error))
        return false;
    instance->seed = kp_random_bits(first->seed, -1);
    bool ok = kp_instance_fill(instance, &generated, error);
    for (size_t t = 0; ok && t < op->tensor_count; t++)
        if (instance->tensors[t].written)
            ok = kp_expect_sample(&sequel->expected[t], instance, t, error);
    return ok;
}

void kp_sequel_free(kp_sequel *sequel)
{
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        kp_expected_free(&sequel->expected[t]);
    kp_instance_free(&sequel->instance);
}

/* Puts these inputs on the bench, and exchanges its truths with the sequel's. */
static void turn_to(kp_bench *bench, const kp_instance *instance, kp_sequel *sequel)
{
    for (size_t t = 0; t < KP_MAX_TENSORS; t++) {
        const kp_expected other = bench->expected[t];
        bench->expected[t] = sequel->expected[t];
        sequel->expected[t] = other;
    }
    bench->stage.instance = instance;
    bench->stage.keeps_workspace = instance == &sequel->instance;
    kp_stage_upload(&bench->stage);
}

bool kp_sequel_check(kp_sequel *sequel, kp_trial *trial)
{
    kp_bench *bench = trial->bench;
    const kp_instance *first = bench->stage.instance;
    if (!sequel->instance.op)
        return true;
    /* On a GPU the last launch was only recorded, and left nothing but poison. */
    if (bench->stage.backend->gpu && !kp_trial_run(trial, KP_POISON_NAN, KP_FORWARD))
        return false;

    kp_trial next = *trial;
    next.judged = false;
    turn_to(bench, &sequel->instance, sequel);
    const bool stands = kp_trial_run(&next, KP_POISON_NAN, KP_FORWARD) && kp_trial_judge(&next, "");
    turn_to(bench, first, sequel);
    if (stands)
        return true;
    next.judged = true;
    *trial = next;
    return kp_trial_end(trial, next.verdict,
                        "on other inputs, as when it keeps something from its last launch: %s",
                        next.reason.message);
}
