/* Runs nvcc or the host compiler on one .cu file, by way of the cache. */
#ifndef HARNESS_PLUGIN_COMPILER_H
#define HARNESS_PLUGIN_COMPILER_H

#include "harness/plugin/command.h"

typedef struct {
    char *library;   /* null if the file does not compile */
    char *messages;  /* the compiler's; null if it did not have to run */
    uint64_t digest; /* the cache key */
} kp_compilation;

/* Fails only where the compiler cannot be run at all. */
bool kp_compile(const char *path, const kp_plugin_target *target, kp_compilation *result,
                kp_error *error);
void kp_compilation_free(kp_compilation *result);

#endif
