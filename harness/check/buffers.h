/* A case's tensors on the back end: each between guard bands, beside a clean copy of each input. */
#ifndef HARNESS_CHECK_BUFFERS_H
#define HARNESS_CHECK_BUFFERS_H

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
    bool keeps_workspace; /* poisoning leaves it as the last launch did */
    void *args;           /* with the placed pointers */
} kp_buffers;

/* Refuses, with exit code 3, a case that would not fit. It needs only the shapes. */
bool kp_buffers_fits(kp_memory_limits memory, const kp_instance *instance, size_t workspace_bytes,
                     kp_error *error);

/* Set the first four members and zero the rest. Close it even after a failure. */
bool kp_buffers_open(kp_buffers *buffers, size_t most_workspace, kp_error *error);
void kp_buffers_close(kp_buffers *buffers);

/* Copies the inputs from the host again. */
void kp_buffers_upload(kp_buffers *buffers);
/* Moves every tensor by a seeded offset. */
void kp_buffers_move(kp_buffers *buffers, uint64_t seed);

/* Before a launch: poisons outputs, workspace and guards, and restores updated outputs. */
void kp_buffers_poison(kp_buffers *buffers, size_t workspace_bytes, uint8_t poison);
/* Between launches. The first leaves out the guards; the second only restores updated outputs. */
void kp_buffers_poison_again(const kp_buffers *buffers);
void kp_buffers_restore(const kp_buffers *buffers);

/* After a launch: fails if a guard band or an input has changed. */
bool kp_buffers_intact(const kp_buffers *buffers, kp_error *damage);
/* Of the outputs and the workspace. */
uint64_t kp_buffers_digest(const kp_buffers *buffers);
/* The elements of an output that are expected, as they are stored. The caller frees them. */
void *kp_buffers_gather(const kp_buffers *buffers, const kp_expected *expected);

#endif
