/* In place of gpu.c, where there is no CUDA Toolkit. */
#include "library/failure.h"
#include "library/gpu.h"

kp_status kp_current_gpu(const kp_gpu_model **gpu)
{
    (void)gpu;
    return kp_refuse(KP_NO_GPU, "this libkernproof was built without the CUDA Toolkit");
}

kp_status kp_current_gpu_index(int32_t *index)
{
    (void)index;
    return kp_current_gpu(NULL);
}

kp_status kp_launch_on_gpu(const kp_variant *variant, const void *args, const kp_context *context)
{
    (void)variant, (void)args, (void)context;
    return kp_current_gpu(NULL);
}
