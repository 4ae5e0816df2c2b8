/* Turns what --plugin names into a library that can be loaded. A .cu file is compiled for the back
 * end in use, and kept in the user's cache under a key of the compiler, the flags and every file
 * that it includes or that they name. */
#ifndef HARNESS_PLUGIN_PLUGIN_H
#define HARNESS_PLUGIN_PLUGIN_H

#include "harness/backend/backend.h"

typedef struct {
    kp_backend_id backend;
    int sm;                  /* 0 where no GPU is known */
    const kp_strings *flags; /* each may hold several, apart by spaces and grouped by quotes */
    bool sm_90a;             /* for that architecture alone, whatever the flags say */
} kp_plugin_target;

/* Whether it is the host's to load: see host.h. */
bool kp_plugin_is_hosted(const char *path);

/* Adds the library's path to `libraries`; nothing, for a host's own files, or for plain CUDA on a
 * machine without nvcc. The compiler's messages go to stderr as they are. */
bool kp_plugin_build(const char *path, const kp_plugin_target *target, kp_strings *libraries,
                     uint64_t *digest, kp_error *error);

#endif
