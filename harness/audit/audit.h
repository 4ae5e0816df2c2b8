/* A closer look at a variant that has been checked. */
#ifndef HARNESS_AUDIT_AUDIT_H
#define HARNESS_AUDIT_AUDIT_H

#include "harness/timing/sampler.h"

/* Launches it again, and returns a row's "audit"; null if that launch goes wrong. */
cJSON *kp_audit(kp_trial *trial, const kp_watcher *watcher);

#endif
