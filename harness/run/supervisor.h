/* The parent's side of the worker: starts it, watches it, and replaces it when it is lost. The
 * parent itself never initialises CUDA. */
#ifndef HARNESS_RUN_SUPERVISOR_H
#define HARNESS_RUN_SUPERVISOR_H

#include "harness/run/job.h"

#include <sys/types.h>

typedef struct {
    kp_settings settings;
    kp_names names;
    kp_catalog catalog;
    cJSON *environment; /* the owner makes and deletes it */
    kp_memory_limits memory;
    pid_t worker; /* 0 while there is none */
    int socket;
    bool loaded; /* the worker has the names */
    size_t last_op;
    bool lost[KP_MAX_VARIANTS]; /* as a job's: among the last operation's unselected variants */
} kp_supervisor;

/* Starts a worker on settings.backend, and keeps what it says of the device in `environment` and
 * `memory`. */
bool kp_supervisor_start(kp_supervisor *self, bool *absent, kp_error *error);

/* Adds "limits" to the environment. */
bool kp_supervisor_measure_limits(kp_supervisor *self, kp_error *error);

/* Runs a job, in a new worker if there is none. Each of its variants gets an outcome, by position,
 * which the caller deletes; after a failure some may have none. */
bool kp_supervisor_run(kp_supervisor *self, const kp_job *job, cJSON *outcomes[KP_MAX_VARIANTS],
                       kp_error *error);

/* Ends the worker. The next job gets a fresh one. */
void kp_supervisor_stop(kp_supervisor *self);

#endif
