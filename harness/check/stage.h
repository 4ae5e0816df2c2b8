/* A case's tensors on the back end: each between guard bands, beside a clean copy of each input. */
#ifndef HARNESS_CHECK_STAGE_H
#define HARNESS_CHECK_STAGE_H

#include "harness/check/expected.h"

typedef struct {
    const kp_backend *backend;
    const kp_instance *instance;
    bool misaligned;
    bool exact; /* for a sanitizer: an allocation each, and no guards */
    char *arena;
    void *allocations[2 * KP_MAX_TENSORS]; /* under `exact` */
    char *clean[KP_MAX_TENSORS];
    uint64_t digests[KP_MAX_TENSORS];
    size_t clean_bytes;

    char *placed[KP_MAX_TENSORS];
    char *workspace;
    size_t workspace_bytes;
    uint8_t poison;
    bool keeps_workspace; /* arming leaves it as the last launch did */
    void *args;           /* with the placed pointers */
} kp_stage;

/* Refuses, with exit code 3, a case that would not fit. It needs only the shapes. */
bool kp_stage_fits(const kp_backend *backend, const kp_instance *instance, size_t workspace_bytes,
                   kp_error *error);

/* Set the first four members and zero the rest. Close it even after a failure. */
bool kp_stage_open(kp_stage *stage, size_t most_workspace, kp_error *error);
void kp_stage_close(kp_stage *stage);

/* Copies the inputs from the host again. */
void kp_stage_upload(kp_stage *stage);
/* Moves every tensor by a seeded offset. */
void kp_stage_move(kp_stage *stage, uint64_t seed);

/* Before a launch: poisons outputs, workspace and guards, and restores updated outputs. */
void kp_stage_arm(kp_stage *stage, size_t workspace_bytes, uint8_t poison);
/* Only the last of these. */
void kp_stage_restore(const kp_stage *stage);

/* After a launch: fails if a guard band or an input has changed. */
bool kp_stage_intact(const kp_stage *stage, kp_error *damage);
/* Of the outputs and the workspace. */
uint64_t kp_stage_digest(const kp_stage *stage);
/* The elements of an output that are expected, as they are stored. The caller frees them. */
void *kp_stage_gather(const kp_stage *stage, const kp_expected *expected);

#endif
