/* Judges every element of outputs that are in host memory, on all cores. */
#ifndef HARNESS_AUDIT_WHOLE_H
#define HARNESS_AUDIT_WHOLE_H

#include "harness/audit/study.h"
#include "harness/check/answer.h"
#include "harness/timing/sampler.h"

/* One tensor, as each of `count` variants left it. */
typedef struct {
    size_t tensor;
    const kp_answer *answers; /* each holds that tensor */
    size_t count;
    int poison;
    kp_tally *tallies; /* one each, added to */
    kp_study *study;   /* of the first; or null */
    /* Or null. With one, progress is shown from the start, and not only once it proves slow. */
    const kp_watcher *watcher;
} kp_whole_outputs;

bool kp_judge_whole(const kp_instance *instance, const kp_whole_outputs *outputs, kp_error *error);

#endif
