/* Puts wrong elements into words that point at the bug. */
#ifndef HARNESS_CHECK_PATTERN_H
#define HARNESS_CHECK_PATTERN_H

#include "harness/check/judge.h"

/* "3 of 1000 elements of values are wrong: only the tail, the last 3". The caller frees it. */
char *kp_describe_wrong(const kp_findings *findings, const kp_instance *instance);

/* A row's "failure": the worst element, and the pattern. */
cJSON *kp_failure_json(const kp_findings *findings, const kp_instance *instance);

#endif
