/* Puts the knob settings that `pick` could take from a row through the operation's edge cases. A
 * timed size is usually a multiple of every block size, and so says nothing of a tail. */
#ifndef HARNESS_RUN_EDGE_CASES_H
#define HARNESS_RUN_EDGE_CASES_H

#include "harness/run/session.h"

/* Every row of a variant takes its settings from the start of one list: see kp_list_settings. */
typedef struct {
    const kp_impl *impl;
    size_t passed;  /* so many from the start of the list */
    cJSON *failure; /* the members that it gives a row; null if no setting has failed */
    char *replay;   /* with the user's own paths */
} kp_edge_verdict;

/* Each setting is tried once in a run. Start it zeroed. */
typedef struct {
    kp_edge_verdict *items;
    size_t count;
} kp_edge_verdicts;

/* If a setting fails there, so does the row, and *replay is the command that shows it. A plugin's
 * default setting that was not tuned only marks the row. */
bool kp_meet_edge_cases(kp_edge_verdicts *known, kp_session *session, const kp_job *job,
                        size_t variant, cJSON *row, const char **replay, kp_error *error);

void kp_edge_verdicts_free(kp_edge_verdicts *known);

#endif
