#include "harness/backend/backend.h"

#include "harness/backend/cuda/cuda.h"
#include "harness/backend/emu/emu.h"

const char *kp_backend_name(kp_backend_id id)
{
    return id == KP_CUDA ? "cuda" : "emu";
}

const kp_backend *kp_backend_open(kp_backend_id id, int device, cJSON *environment, bool *absent,
                                  kp_error *error)
{
    *absent = false;
    if (environment)
        kp_json_set(environment, "backend", cJSON_CreateString(kp_backend_name(id)));
    if (id == KP_EMULATED)
        return kp_emu_open();
#ifdef KP_HAVE_CUDA
    return kp_cuda_open(device, environment, absent, error);
#else
    (void)device;
    *absent = true;
    kp_set_error(error, KP_EXIT_MACHINE, "this kernproof was built without the CUDA Toolkit");
    return NULL;
#endif
}

void kp_range_push(const kp_backend *backend, const char *name)
{
    if (backend->gpu)
        backend->gpu->push_range(name);
}

void kp_range_pop(const kp_backend *backend)
{
    if (backend->gpu)
        backend->gpu->pop_range();
}
