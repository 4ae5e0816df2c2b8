/* Looks for the smallest sizes at which a variant still fails. */
#ifndef HARNESS_RUN_SHRINK_H
#define HARNESS_RUN_SHRINK_H

#include "harness/run/session.h"

/* Returns "n=33", which the caller frees; or null if the failure does not show in a plain check,
 * or the operation has no size. Only sizes that the variant takes count, and only failures of the
 * same kind as the row's. It stops after a few seconds with the smallest so far. */
char *kp_shrink(kp_session *session, const kp_job *job, size_t variant, const cJSON *row);

#endif
