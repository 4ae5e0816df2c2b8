/* Carries out one job in this process: inputs, reference, launches, verdicts, times. */
#ifndef HARNESS_RUN_EXECUTE_H
#define HARNESS_RUN_EXECUTE_H

#include "harness/run/job.h"

typedef struct {
    const kp_backend *backend;
    const kp_catalog *catalog;
    const kp_settings *settings;
    const kp_names *names;
    const cJSON *environment;
    /* `running` is also told null, when no variant's code is about to run. */
    kp_watcher watcher;
    /* Takes a variant's outcome: the members of its row but for those that identify it. A variant
     * that is not selected has one only if it crashes. */
    void (*report)(void *closure, const kp_impl *impl, cJSON *outcome);
} kp_executor;

/* Fails where the case cannot be set up. After it reports a crash it returns at once, with the
 * other variants perhaps unreported: the process must then end. */
bool kp_execute(const kp_executor *executor, const kp_job *job, kp_error *error);

#endif
