/* Runs variants on the emulator, for kp_call.emulate. */
#ifndef LIBRARY_CPU_H
#define LIBRARY_CPU_H

#include "kernproof/library.h"
#include "kernproof/variant.h"

const kp_gpu_model *kp_emulated_gpu(void);

/* Returns when the work is done. Calls from several threads take turns. */
kp_status kp_launch_on_cpu(const kp_variant *variant, const void *args, kp_context *context);

#endif
