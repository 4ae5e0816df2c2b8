/* What the symbols of a built plugin tell, by way of nm. */
#ifndef HARNESS_PLUGIN_SYMBOLS_H
#define HARNESS_PLUGIN_SYMBOLS_H

#include "harness/support/text.h"

/* The functions of the CUDA runtime, the driver and NVIDIA's libraries that it calls but lacks. */
kp_strings kp_missing_cuda_functions(const char *library);

/* For emu's build: fails, as ptxas would, if a kernel declares too much shared memory. */
bool kp_check_static_shared(const char *library, kp_error *error);

#endif
