/* Programmatic dependent launch, from sm_90 on: a chain of short kernels, each of which starts
 * while the one before it still runs. On older GPUs and on the emulator they are ordinary launches.
 *
 * Start a chain with kp_launch and continue it with kp_launch_chained. Every kernel calls
 * kp_chain_release() first. Some thread of each chained kernel calls kp_chain_wait(), so that they
 * end in order. Every thread calls it before it touches memory that the chain writes, but for
 * atomic adds, and reads no such memory through __ldg or a __restrict__ pointer, as those loads may
 * be moved ahead of the wait.
 */
#ifndef KERNPROOF_DEVICE_CHAIN_H
#define KERNPROOF_DEVICE_CHAIN_H

#include "kernproof/device.h"

namespace
{

/* Lets the next kernel start once every block of this one has come here. */
__device__ __forceinline__ void kp_chain_release()
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* Waits until the kernel before this one has ended and its writes can be seen. */
__device__ __forceinline__ void kp_chain_wait()
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* As kp_launch. */
template <typename... Params, typename... Args>
kp_status kp_launch_chained(void (*kernel)(Params...), kp_extent grid, kp_extent block,
                            size_t shared_bytes, const kp_context *context, const Args &...args)
{
#ifdef __CUDACC__
    /* The kernel's own target decides: one built for an older GPU does not wait. */
    cudaFuncAttributes built;
    if (cudaFuncGetAttributes(&built, kernel) != cudaSuccess)
        return cudaGetLastError();
    if (built.ptxVersion >= 90 && grid.fits() && block.fits()) {
        if (shared_bytes > static_cast<size_t>(built.maxDynamicSharedSizeBytes))
            KP_TRY(kp_allow_shared(reinterpret_cast<const void *>(kernel), shared_bytes));
        cudaLaunchAttribute early = {};
        early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        early.val.programmaticStreamSerializationAllowed = 1;
        const cudaLaunchConfig_t config = {grid.narrow(),   block.narrow(), shared_bytes,
                                           context->stream, &early,         1};
        cudaLaunchKernelEx(&config, kernel, args...);
        return cudaGetLastError();
    }
#endif
    return kp_launch(kernel, grid, block, shared_bytes, context, args...);
}

} // namespace

#endif
