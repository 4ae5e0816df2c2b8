/* The worst element of a launch, with the input that caused it. */
#ifndef HARNESS_AUDIT_WORST_H
#define HARNESS_AUDIT_WORST_H

#include "harness/check/judge.h"

/* An audit's "worst"; null if nothing was compared. */
cJSON *kp_worst_json(const kp_findings *findings, const kp_instance *instance);

#endif
