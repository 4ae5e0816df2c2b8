/* A plugin that was named and then not checked must not look as if it had passed. */
#ifndef HARNESS_RUN_PLUGIN_ROWS_H
#define HARNESS_RUN_PLUGIN_ROWS_H

#include "harness/run/plan.h"
#include "harness/run/session.h"

void kp_warn_of_unselected_plugins(const kp_session *session, const kp_plan *plan);

/* Fails, with exit code 2, if every row was skipped, or every row of some plugin. */
bool kp_check_skipped_rows(const kp_session *session, const kp_results *results, kp_error *error);

#endif
