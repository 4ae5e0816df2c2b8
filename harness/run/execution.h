/* One case in the worker: its inputs, their truths, its buffers and its variants. */
#ifndef HARNESS_RUN_EXECUTION_H
#define HARNESS_RUN_EXECUTION_H

#include "harness/check/second_inputs.h"
#include "harness/run/execute.h"
#include "harness/timing/tune.h"

typedef struct {
    kp_trial trial;
    kp_setting *settings;
    size_t setting_count;
    cJSON *tuning, *audit;
} kp_variant_run;

typedef struct {
    const kp_executor *executor;
    const kp_job *job;
    kp_sources sources;
    kp_instance instance;
    kp_fixture fixture;
    kp_second_inputs second;
    /* The `count` selected ones that take the case; then others, to compare outputs with. */
    kp_variant_run *variants;
    size_t count, others;
    size_t most_workspace;
    bool sampled;   /* some output has more elements than its sample */
    char *own_room; /* for comparing outputs under a sanitizer; else that follows the workspace */
} kp_execution;

static inline void kp_execution_announce(const kp_execution *x, const kp_impl *impl)
{
    x->executor->watcher.running(x->executor->watcher.closure, impl);
}

static inline bool kp_execution_is_timed(const kp_execution *x)
{
    return kp_is_timed(x->executor->settings) && !x->job->sweep;
}

/* The emulator takes long over so many rows, and the other cases try its other orders. */
static inline bool kp_execution_has_one_launch(const kp_execution *x)
{
    return x->job->many_rows && !x->executor->backend->gpu;
}

/* Where answers are not unique, another variant's shows nothing. */
static inline bool kp_execution_is_exhaustive(const kp_execution *x)
{
    return x->executor->settings->exhaustive || x->instance.op->reference.reads_outputs;
}

/* From `executor` and `job`. Variants that do not take the case are reported, and left out. */
bool kp_execution_set_up(kp_execution *x, kp_error *error);
void kp_execution_free(kp_execution *x);
/* Sends a variant's row, with `time` if that is not null. */
void kp_execution_report(const kp_execution *x, kp_variant_run *v, cJSON *time);
/* Device memory for kp_cross_check; null if outputs are not to be compared. */
char *kp_execution_compare_room(const kp_execution *x);

#endif
