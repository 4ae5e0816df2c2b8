/* Launches and shared memory on a GPU. emu.h is the CPU twin. */
#ifndef KERNPROOF_DEVICE_CUDA_H
#define KERNPROOF_DEVICE_CUDA_H

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "kernproof/device/grid.h"
#include "kernproof/types.h"

/* KP_SHARED(tile, float[32][33]). Both kinds are 16-byte aligned. */
#define KP_SHARED(name, ...) __shared__ __align__(16) kp_type<__VA_ARGS__> name
#define KP_SHARED_DYNAMIC(name, ...)                                   \
    extern __shared__ __align__(16) unsigned char kp_dynamic_shared[]; \
    __VA_ARGS__ *const name = reinterpret_cast<__VA_ARGS__ *>(kp_dynamic_shared)

namespace
{

template <typename... Params, typename... Args>
kp_status kp_launch(void (*kernel)(Params...), kp_extent grid, kp_extent block, size_t shared_bytes,
                    const kp_context *context, const Args &...args)
{
    if (grid.empty())
        return KP_OK;
    if (!grid.fits() || !block.fits())
        return KP_BAD_LAUNCH;
    /* Past 48 KiB, static and dynamic together, a kernel must ask. */
    if (shared_bytes > 32 * 1024) {
        const cudaError_t error = cudaFuncSetAttribute(
            kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(shared_bytes));
        if (error != cudaSuccess)
            return cudaGetLastError();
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
