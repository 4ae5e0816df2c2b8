/* What the stand-in's files share. For a plugin they are compiled as one. */
#ifndef HARNESS_BACKEND_PTX_STANDIN_STANDIN_H
#define HARNESS_BACKEND_PTX_STANDIN_STANDIN_H

#include "harness/backend/ptx/standin/host.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

/* Null while the plugin's static constructors run. */
extern const ptx_host *kp_ptx_host __attribute__((visibility("default")));

/* Keeps an error for cudaGetLastError, and returns it. */
cudaError_t standin_result(cudaError_t error);
/* The device's copy of the variable that has this address on the host, or null. */
void *standin_variable(const void *symbol, size_t *bytes);
void standin_wait_for(cudaStream_t stream);

#define STANDIN_NEEDS_HOST()                          \
    do {                                              \
        if (!kp_ptx_host)                             \
            return standin_result(cudaErrorNoDevice); \
    } while (0)

#define STANDIN_CALLER __builtin_return_address(0)

/* Defines a function that only gives a GPU hints, whatever its parameters are in this toolkit. */
#define STANDIN_IGNORES(name)                        \
    int standin_ignores_##name(void) __asm__(#name); \
    int standin_ignores_##name(void)                 \
    {                                                \
        return 0;                                    \
    }

/* Defines a function of the runtime's or of a library's that only says that it is missing. It
 * claims success, or its caller might end the process. */
#define STANDIN_LACKS(name)                            \
    int standin_lacks_##name(void) __asm__(#name);     \
    int standin_lacks_##name(void)                     \
    {                                                  \
        if (kp_ptx_host)                               \
            kp_ptx_host->lacks(#name, STANDIN_CALLER); \
        return 0;                                      \
    }

#endif
