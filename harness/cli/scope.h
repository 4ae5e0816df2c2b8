/* Which rows of a baseline a run was asked for. Only those can be missing from it. */
#ifndef HARNESS_CLI_SCOPE_H
#define HARNESS_CLI_SCOPE_H

#include "harness/results/results.h"
#include "harness/run/filter.h"

typedef struct {
    const kp_catalog *catalog;
    const kp_selection *selection;
    const kp_results *run;
    bool warm;
    bool same_suite; /* both runs took their parameters from one suite, and this one in full */
} kp_scope;

/* Call once `run` is known. */
void kp_scope_aim(kp_scope *scope, const kp_results *baseline, const kp_results *run);

/* A kp_gate's `expected`; the context is a kp_scope. */
bool kp_in_scope(const kp_row *row, const void *context);

#endif
