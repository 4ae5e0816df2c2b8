/* The GPU that the calling thread is using. */
#ifndef LIBRARY_GPU_H
#define LIBRARY_GPU_H

#include "kernproof/library.h"
#include "kernproof/variant.h"

kp_status kp_current_gpu_index(int32_t *index);

/* Its properties are read once, and *gpu lasts as long as the process. */
kp_status kp_current_gpu(const kp_gpu_model **gpu);

kp_status kp_launch_on_gpu(const kp_variant *variant, const void *args, const kp_context *context);

#endif
