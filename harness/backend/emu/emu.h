/* The back end that runs .cu files on the CPU. */
#ifndef HARNESS_BACKEND_EMU_EMU_H
#define HARNESS_BACKEND_EMU_EMU_H

#include "harness/backend/backend.h"

const kp_backend *kp_emu_open(void);

#endif
