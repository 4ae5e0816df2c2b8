/* The jobs that a selection expands to, in a fixed order. */
#ifndef HARNESS_RUN_PLAN_H
#define HARNESS_RUN_PLAN_H

#include "harness/run/filter.h"

typedef struct {
    kp_job *jobs;
    size_t count;
    cJSON *inputs;   /* by operation: its rows' "inputs", where the user gave files */
    uint64_t digest; /* of a sharded plan: the jobs of all shards together */
} kp_plan;

/* The selection's suite, or the back end's own. */
const char *kp_suite_name(const kp_selection *selection, kp_backend_id backend);

/* Fails if nothing is selected; a shard, though, may be empty. Free the plan in any case. */
bool kp_plan_make(kp_plan *plan, const kp_catalog *catalog, const kp_selection *selection,
                  const kp_settings *settings, const kp_names *names, kp_memory_limits memory,
                  kp_error *error);
void kp_plan_free(kp_plan *plan);

#endif
