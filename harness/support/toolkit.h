/* The CUDA toolkit that compiles plugins, which need not be the one that built this program. */
#ifndef HARNESS_SUPPORT_TOOLKIT_H
#define HARNESS_SUPPORT_TOOLKIT_H

#include "harness/support/text.h"

/* $CUDACXX, or else the build's nvcc, or else the one on the PATH. */
const char *kp_nvcc_path(void);
/* "13.0.88"; empty if it does not run. */
kp_brief kp_nvcc_version(void);

#endif
