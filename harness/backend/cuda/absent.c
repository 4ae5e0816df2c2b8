/* In place of this folder's other files, where there is no CUDA Toolkit. */
#include "harness/backend/backend.h"

static const kp_backend *refuse(int device, cJSON *environment, bool *absent, kp_error *error)
{
    (void)device, (void)environment;
    *absent = true;
    kp_set_error(error, KP_EXIT_MACHINE, "this kernproof was built without the CUDA Toolkit");
    return NULL;
}

const kp_backend_type kp_cuda_backend = {.build = KP_CUDA_BUILD, .on_gpu = true, .open = refuse};
