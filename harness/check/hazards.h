/* A trial on a back end that watches every access. Both do nothing on any other. */
#ifndef HARNESS_CHECK_HAZARDS_H
#define HARNESS_CHECK_HAZARDS_H

#include "harness/check/trial.h"

/* Before a launch: tells the back end what the variant may touch. */
void kp_trial_watch(const kp_trial *trial);
/* After it: a hazard fails the trial, and what the back end cannot run skips it. Returns whether it
 * still passes. */
bool kp_trial_judge_hazards(kp_trial *trial);

#endif
