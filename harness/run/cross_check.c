#include "harness/run/cross_check.h"

#include "harness/check/answer.h"
#include "harness/check/suspects.h"
#include "harness/support/clock.h"
#include "harness/support/memory.h"

#include <stdlib.h>

/* Variants may share a bug, so one other is not enough. Past these, more are launched only while
 * that has taken little time. */
enum { ENOUGH_OUTPUTS = 4, ALIGNMENT = 256 };
static const double UNSELECTED_SECONDS = 1;

/* A variant that has passed on the sample, and what it holds at the elements in doubt. */
typedef struct {
    kp_trial *trial;
    kp_expected suspects[KP_MAX_TENSORS];
    void *got[KP_MAX_TENSORS];
} output;

typedef struct {
    kp_fixture *fixture;
    char *scratch;
    char *copies[KP_MAX_TENSORS]; /* of the first output's tensors that are only sampled */
    output *outputs;
    size_t count;
    bool found_wrong;
} comparison;

static size_t padded(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

size_t kp_cross_check_bytes(const kp_instance *instance)
{
    size_t bytes = KP_SUSPECTS_SCRATCH_BYTES;
    for (size_t t = 0; t < instance->op->tensor_count; t++)
        bytes += instance->tensors[t].written ? padded(instance->tensors[t].bytes) : 0;
    return bytes;
}

static void place_copies(comparison *c)
{
    const kp_instance *instance = c->fixture->buffers.instance;
    char *next = c->scratch + KP_SUSPECTS_SCRATCH_BYTES;
    for (size_t t = 0; t < instance->op->tensor_count; t++) {
        const kp_host_tensor *tensor = &instance->tensors[t];
        if (tensor->written && c->fixture->expected[t].count < tensor->count) {
            c->copies[t] = next;
            next += padded(tensor->bytes);
        }
    }
}

/* Takes the outputs that the trial has just left. */
static void add_output(comparison *c, kp_trial *trial)
{
    const kp_buffers *buffers = &c->fixture->buffers;
    output *o = &c->outputs[c->count++];
    o->trial = trial;
    for (size_t t = 0; t < KP_MAX_TENSORS; t++) {
        if (!c->copies[t])
            continue;
        if (o == c->outputs) {
            buffers->backend->copy(c->copies[t], buffers->placed[t],
                                   buffers->instance->tensors[t].bytes);
            continue;
        }
        o->suspects[t] =
            kp_find_suspects(buffers, &c->fixture->expected[t], c->copies[t], c->scratch);
        o->got[t] = kp_buffers_gather(buffers, &o->suspects[t]);
    }
}

/* Returns false after a crash. */
static bool launch_all(comparison *c, kp_trial *const *trials, size_t count, size_t selected,
                       const kp_watcher *watcher)
{
    double deadline = HUGE_VAL;
    for (size_t i = 0; i < count && (c->count < ENOUGH_OUTPUTS || kp_now() < deadline); i++) {
        kp_trial *trial = trials[i];
        if (i == selected && c->count == 0)
            break;
        if (i == selected)
            deadline = kp_now() + UNSELECTED_SECONDS;
        if (trial->verdict != KP_PASS)
            continue;
        watcher->running(watcher->closure, trial->impl);
        if (kp_trial_run(trial, KP_POISON_NAN, KP_FORWARD) && kp_trial_judge(trial, "") &&
            trial->verdict == KP_PASS)
            add_output(c, trial);
        if (trial->verdict == KP_CRASH)
            return false;
    }
    watcher->running(watcher->closure, NULL);
    return true;
}

/* Judges what a variant holds at those of the `truths` that it was `asked` for. They count only if
 * one is wrong, so that a row's figures do not depend on the other variants. */
static void judge_suspects(comparison *c, kp_trial *trial, const kp_expected *truths,
                           const kp_expected *asked, const char *got)
{
    kp_tolerance tolerance = truths->tolerance;
    tolerance.precision = kp_precision_of(trial->build);
    const size_t size = kp_dtype_size(tolerance.dtype);
    bool *seen = kp_alloc((size_t)truths->count, sizeof *seen);
    kp_findings findings = trial->findings;
    kp_tally *tally = &findings.of[truths->tensor];
    int64_t wrong = 0;
    for (int64_t i = 0; i < asked->count; i++) {
        const int64_t at = kp_expected_find(truths, asked->indices[i]);
        if (at < 0 || seen[at] || kp_stored_excess(&tolerance, &truths->truths[at], got, i) <= 1)
            continue;
        seen[at] = true;
        kp_expected one = *truths;
        one.tolerance = tolerance;
        one.count = 1;
        one.indices += at;
        one.truths += at;
        kp_judge(tally, &one, got + (size_t)i * size, KP_POISON_NAN);
        /* Another variant may be wrong in the same way: the next round will see. */
        if (wrong++ < KP_WORST_KEPT)
            kp_expected_add(&c->fixture->expected[truths->tensor], *one.indices, one.truths);
    }
    free(seen);
    if (wrong == 0)
        return;
    c->found_wrong = true;
    tally->has_suspects = true;
    trial->findings = findings;
    if (kp_trial_still_passes(trial))
        kp_trial_final_verdict(trial, &findings, "where it differs from another variant, ");
}

static bool judge_tensor(comparison *c, size_t t, kp_error *error)
{
    const kp_buffers *buffers = &c->fixture->buffers;
    const output *const end = c->outputs + c->count;
    int64_t count = 0;
    for (const output *o = c->outputs; o < end; o++)
        count += o->suspects[t].count;
    int64_t *indices = kp_alloc((size_t)count, sizeof *indices);
    count = 0;
    for (const output *o = c->outputs; o < end; o++)
        for (int64_t i = 0; i < o->suspects[t].count; i++)
            indices[count++] = o->suspects[t].indices[i];

    kp_expected truths;
    const bool ok = kp_expect_others(&truths, buffers->instance, &c->fixture->expected[t], indices,
                                     count, error);
    if (ok && truths.count) {
        const size_t size = kp_dtype_size(truths.tolerance.dtype);
        void *first = kp_alloc((size_t)truths.count, size);
        buffers->backend->gather(first, c->copies[t], size, truths.indices, truths.count);
        judge_suspects(c, c->outputs->trial, &truths, &truths, first);
        free(first);
        for (const output *o = c->outputs + 1; o < end; o++)
            judge_suspects(c, o->trial, &truths, &o->suspects[t], o->got[t]);
    }
    kp_expected_free(&truths);
    free(indices);
    return ok;
}

static void end_round(comparison *c)
{
    for (output *o = c->outputs; o < c->outputs + c->count; o++) {
        o->trial->findings.peers = (int64_t)c->count - 1;
        /* The sample has grown, so the same bits no longer mean the same verdict. */
        if (c->found_wrong && o->trial->verdict == KP_PASS)
            o->trial->judged = false;
        for (size_t t = 0; t < KP_MAX_TENSORS; t++) {
            kp_expected_free(&o->suspects[t]);
            free(o->got[t]);
        }
    }
    free(c->outputs);
}

/* A wrong output may have hidden another's error, so rounds go on until all that are left agree. */
bool kp_cross_check(kp_trial *const *trials, size_t count, size_t selected, char *room,
                    const kp_watcher *watcher, kp_error *error)
{
    bool ok = true;
    for (bool again = selected > 0 && count > 1; ok && again;) {
        comparison c = {.fixture = trials[0]->fixture,
                        .outputs = kp_alloc(count, sizeof *c.outputs)};
        c.scratch = room;
        place_copies(&c);
        const bool launched = launch_all(&c, trials, count, selected, watcher);
        for (size_t t = 0; launched && ok && t < KP_MAX_TENSORS; t++)
            ok = !c.copies[t] || judge_tensor(&c, t, error);
        again = c.found_wrong;
        end_round(&c);
    }
    return ok;
}
