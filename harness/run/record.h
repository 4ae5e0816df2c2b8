/* Runs a plan, and builds the results file from its outcomes. */
#ifndef HARNESS_RUN_RECORD_H
#define HARNESS_RUN_RECORD_H

#include "harness/run/edge_cases.h"
#include "harness/run/hazard_pass.h"
#include "harness/run/plan.h"

#include <time.h>

typedef struct {
    kp_session *session;
    const kp_plan *plan;
    kp_hazard_pass hazard_pass;
    cJSON *document;
    kp_strings failures; /* for the terminal: each in full, with the user's own paths */
    kp_strings shrunk;   /* OP/VARIANT, for those whose smallest failing size was looked for */
    kp_strings hazards;  /* those that are among the failures */
    kp_edge_verdicts edge_verdicts;
    double start; /* on kp_now's clock */
    time_t began;
} kp_record;

typedef struct {
    const kp_strings *command; /* the words after the program's name */
    const kp_selection *selection;
    const char *commit; /* null: ask git about the working folder */
} kp_provenance;

void kp_record_start(kp_record *record, kp_session *session, const kp_plan *plan);

/* The members that identify a row; `variant` is null for a label of the whole job. */
cJSON *kp_record_row(const kp_record *record, const kp_job *job, const kp_impl *variant);
/* The results that the plan would give if every row passed, without figures. Nothing runs. */
cJSON *kp_planned_results(kp_session *session, const kp_plan *plan);

/* Measures the limits if anything is to be timed, and runs every job, showing progress. */
bool kp_record_plan(kp_record *record, kp_error *error);

/* Fills in the environment, and hands the document over. */
cJSON *kp_record_finish(kp_record *record, const kp_provenance *provenance, bool complete);
void kp_record_free(kp_record *record);

#endif
