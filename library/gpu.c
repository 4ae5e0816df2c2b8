#include "library/gpu.h"

#include "library/failure.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MAX_GPUS = 64 };

typedef struct {
    atomic_bool ready;
    kp_gpu_model gpu;
    char name[sizeof((struct cudaDeviceProp *)0)->name];
} slot;

static cudaError_t describe(int index, slot *known)
{
    struct cudaDeviceProp properties;
    const cudaError_t error = cudaGetDeviceProperties(&properties, index);
    if (error != cudaSuccess)
        return error;
    memcpy(known->name, properties.name, sizeof known->name);
    known->gpu = (kp_gpu_model){known->name,
                                {.struct_size = sizeof(kp_device),
                                 .sm = 10 * properties.major + properties.minor,
                                 .multiprocessors = properties.multiProcessorCount,
                                 .l2_bytes = properties.l2CacheSize,
                                 .shared_bytes = (int64_t)properties.sharedMemPerBlockOptin}};
    atomic_store(&known->ready, true);
    return cudaSuccess;
}

static kp_status status_of(cudaError_t error)
{
    if (error == cudaSuccess)
        return KP_OK;
    cudaGetLastError(); /* or the next launch would report it */
    return kp_refuse(KP_NO_GPU, "no usable GPU: %s", cudaGetErrorString(error));
}

kp_status kp_current_gpu_index(int32_t *index)
{
    return status_of(cudaGetDevice(index));
}

kp_status kp_current_gpu(const kp_gpu_model **gpu)
{
    static slot slots[MAX_GPUS];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int index = 0;
    cudaError_t error = cudaGetDevice(&index);
    if (error == cudaSuccess && index >= MAX_GPUS)
        error = cudaErrorInvalidDevice;
    if (error == cudaSuccess && !atomic_load(&slots[index].ready)) {
        pthread_mutex_lock(&lock);
        if (!atomic_load(&slots[index].ready))
            error = describe(index, &slots[index]);
        pthread_mutex_unlock(&lock);
    }
    if (error == cudaSuccess)
        *gpu = &slots[index].gpu;
    return status_of(error);
}

kp_status kp_launch_on_gpu(const kp_variant *variant, const void *args, const kp_context *context)
{
    if (variant->kind != KP_KIND_CUDA_VARIANT)
        return kp_refuse(KP_UNSUPPORTED, "%s/%s has no build for a GPU", variant->op,
                         variant->name);
    const kp_status status = variant->launch(args, context);
    if (status == KP_OK)
        return KP_OK;
    const char *cause = status == KP_BAD_LAUNCH ? "the grid is larger than CUDA allows"
                                                : "it has no code for these arguments";
    return kp_refuse(status, "%s/%s: %s", variant->op, variant->name,
                     status > 0 ? cudaGetErrorString((cudaError_t)status) : cause);
}
