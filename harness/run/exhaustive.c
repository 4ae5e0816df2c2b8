#include "harness/run/exhaustive.h"

#include "harness/audit/whole.h"
#include "harness/support/buffer.h"
#include "harness/support/memory.h"

#include <stdlib.h>

/* Outputs in host memory. They share one pass of the reference. */
typedef struct {
    kp_trial *trials[KP_MAX_VARIANTS];
    kp_answer answers[KP_MAX_VARIANTS];
    size_t count, bytes;
} batch;

static bool add_outputs(batch *b, kp_trial *trial, kp_error *error)
{
    const kp_buffers *buffers = &trial->fixture->buffers;
    const kp_op *op = buffers->instance->op;
    kp_answer *answer = &b->answers[b->count];
    answer->precision = kp_precision_of(trial->build);
    b->trials[b->count++] = trial;
    for (size_t t = 0; t < op->tensor_count; t++) {
        const kp_host_tensor *tensor = &buffers->instance->tensors[t];
        const bool sampled = trial->fixture->expected[t].count < tensor->count;
        if (!tensor->written || !(sampled || op->reference.reads_outputs))
            continue;
        if (!kp_answer_download(answer, buffers, t, error))
            return false;
        b->bytes += tensor->bytes;
    }
    return true;
}

static bool judge_tensor(const batch *b, size_t t, const kp_watcher *watcher, kp_error *error)
{
    const kp_fixture *fixture = b->trials[0]->fixture;
    const kp_whole_outputs outputs = {.tensor = t,
                                      .answers = b->answers,
                                      .count = b->count,
                                      .poison = KP_POISON_NAN,
                                      .tallies = kp_alloc(b->count, sizeof(kp_tally)),
                                      .watcher = watcher};
    const bool ok = kp_judge_whole(fixture->buffers.instance, &outputs, error);
    for (size_t i = 0; ok && i < b->count; i++) {
        outputs.tallies[i].blind_spot = b->trials[i]->findings.of[t].blind_spot;
        b->trials[i]->findings.of[t] = outputs.tallies[i];
    }
    free(outputs.tallies);
    return ok;
}

static bool judge_batch(const batch *b, const kp_watcher *watcher, kp_error *error)
{
    for (size_t t = 0; t < KP_MAX_TENSORS; t++)
        if (b->answers->outputs[t] && !judge_tensor(b, t, watcher, error))
            return false;
    for (size_t i = 0; i < b->count; i++) {
        kp_trial *trial = b->trials[i];
        trial->findings.exhaustive = true;
        if (kp_wrong_count(&trial->findings))
            kp_trial_final_verdict(trial, &trial->findings, "");
    }
    return true;
}

static void empty(batch *b)
{
    for (size_t i = 0; i < b->count; i++)
        kp_answer_free(&b->answers[i]);
    *b = (batch){0};
}

bool kp_check_exhaustively(kp_trial *const *trials, size_t count, const kp_watcher *watcher,
                           kp_error *error)
{
    batch b = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        watcher->running(watcher->closure, trials[i]->impl);
        if (kp_trial_run(trials[i], KP_POISON_NAN, KP_FORWARD))
            ok = add_outputs(&b, trials[i], error);
        if (trials[i]->verdict == KP_CRASH)
            break;
        if (ok && (i + 1 == count || b.bytes > kp_host_capacity() / 8)) {
            ok = judge_batch(&b, watcher, error);
            empty(&b);
        }
    }
    empty(&b);
    return ok;
}
