/* Judges every element of an output that is in host memory, on all cores. */
#ifndef HARNESS_AUDIT_WHOLE_H
#define HARNESS_AUDIT_WHOLE_H

#include "harness/audit/study.h"
#include "harness/check/judge.h"

/* Adds to `tally`, and to `study` unless that is null. */
bool kp_judge_whole(const kp_instance *instance, size_t tensor, const void *got, int poison,
                    kp_tally *tally, kp_study *study, kp_error *error);

#endif
