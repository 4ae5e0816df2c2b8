/* Commands for people to type. */
#ifndef HARNESS_RUN_REPLAY_H
#define HARNESS_RUN_REPLAY_H

#include "harness/run/session.h"

/* With `published`, an absolute path is cut to its last part, since results files get shared. The
 * caller frees each result. */

char *kp_command_text(const kp_strings *words, bool published);

/* The command that runs this variant of the job again. `knobs` is its row's, and may be null. */
char *kp_replay_command(const kp_session *session, const kp_job *job, size_t variant,
                        const cJSON *knobs, bool published);

#endif
