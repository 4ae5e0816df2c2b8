/* What a run does beyond its own results: the gate against --baseline, and other tools' formats. */
#ifndef HARNESS_CLI_BASELINE_H
#define HARNESS_CLI_BASELINE_H

#include "harness/cli/gate.h"
#include "harness/cli/scope.h"
#include "harness/run/record.h"

typedef struct {
    const char *path; /* null: there is no gate */
    kp_gate gate;
    kp_exports exports;
    kp_results results;
    kp_scope scope;
} kp_baseline;

void kp_add_baseline_options(kp_parser *parser, kp_baseline *baseline);

/* Refuses, before anything is measured, whatever would keep the run from being judged. */
bool kp_baseline_open(kp_baseline *baseline, kp_session *session, const kp_selection *selection,
                      const kp_plan *plan, const char *folder, kp_error *error);

/* Measures suspect rows again in a fresh worker, and puts that in `results`; the first measurement
 * is kept in `folder`. After a failure `results` is as it was. */
bool kp_baseline_confirm(kp_baseline *baseline, const kp_record *record, kp_results *results,
                         const char *folder, kp_error *error);

/* Prints the comparison, if there is one, and writes the other formats. */
bool kp_baseline_conclude(kp_baseline *baseline, const kp_results *results, kp_error *error);

void kp_baseline_free(kp_baseline *baseline);

#endif
