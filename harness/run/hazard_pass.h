/* A GPU gives right values in spite of most races. So `check` there also puts the small cases of
 * source plugins through ptx, in a session of its own. */
#ifndef HARNESS_RUN_HAZARD_PASS_H
#define HARNESS_RUN_HAZARD_PASS_H

#include "harness/run/session.h"

/* Start it zeroed. It opens when it is first needed. */
typedef struct {
    kp_session session;
    bool tried;
    kp_error trouble; /* why it did not open */
} kp_hazard_pass;

/* Adds what ptx finds to the outcomes that the GPU gave for the job: a hazard fails one, and what
 * ptx cannot run gets a note. Fails only if it is interrupted. */
bool kp_hazard_pass_run(kp_hazard_pass *pass, const kp_session *gpu, const kp_job *job,
                        cJSON *outcomes[KP_MAX_VARIANTS], kp_error *error);
void kp_hazard_pass_close(kp_hazard_pass *pass);

#endif
