/* Launches and shared memory on a GPU. emu.h is the CPU version. */
#ifndef KERNPROOF_DEVICE_CUDA_H
#define KERNPROOF_DEVICE_CUDA_H

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <pthread.h>

#include "kernproof/device/grid.h"
#include "kernproof/types.h"

/* KP_SHARED(tile, float[32][33]). Both kinds are 16-byte aligned. */
#define KP_SHARED(name, ...) __shared__ __align__(16) kp_type<__VA_ARGS__> name
#define KP_SHARED_DYNAMIC(name, ...)                                   \
    extern __shared__ __align__(16) unsigned char kp_dynamic_shared[]; \
    __VA_ARGS__ *const name = reinterpret_cast<__VA_ARGS__ *>(kp_dynamic_shared)

namespace
{

/* Past 48 KiB, static and dynamic together, a kernel must ask. Its allowance is only ever raised,
 * as another thread may be about to launch it with more. */
inline kp_status kp_allow_shared(const void *kernel, size_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (bytes > INT32_MAX)
        return cudaErrorInvalidValue;
    const auto wanted = static_cast<int>(bytes);
    cudaFuncAttributes allowed;
    pthread_mutex_lock(&lock);
    cudaError_t error = cudaFuncGetAttributes(&allowed, kernel);
    if (error == cudaSuccess && wanted > allowed.maxDynamicSharedSizeBytes)
        error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, wanted);
    pthread_mutex_unlock(&lock);
    return error == cudaSuccess ? error : cudaGetLastError();
}

template <typename... Params, typename... Args>
kp_status kp_launch(void (*kernel)(Params...), kp_extent grid, kp_extent block, size_t shared_bytes,
                    const kp_context *context, const Args &...args)
{
    if (grid.empty())
        return KP_OK;
    if (!grid.fits() || !block.fits())
        return KP_BAD_LAUNCH;
    if (shared_bytes > 0) {
        const kp_status status =
            kp_allow_shared(reinterpret_cast<const void *>(kernel), shared_bytes);
        if (status != KP_OK)
            return status;
    }
    kernel<<<grid.narrow(), block.narrow(), shared_bytes, context->stream>>>(args...);
    return cudaGetLastError();
}

inline kp_status kp_zero(void *data, size_t bytes, const kp_context *context)
{
    return bytes ? cudaMemsetAsync(data, 0, bytes, context->stream) : cudaSuccess;
}

inline kp_status kp_copy(void *to, const void *from, size_t bytes, const kp_context *context)
{
    return bytes ? cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, context->stream)
                 : cudaSuccess;
}

/* A clock for kernels that must wait for a while. */
__device__ inline uint64_t kp_nanoseconds()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

} // namespace

#endif
