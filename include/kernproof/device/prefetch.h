/* Asking for global memory to be brought into L2 before it is needed. */
#ifndef KERNPROOF_DEVICE_PREFETCH_H
#define KERNPROOF_DEVICE_PREFETCH_H

namespace
{

/* The bytes that one request can be relied on to bring from DRAM. */
constexpr int KP_PREFETCH_BYTES = 64;

/* A hint that changes no result and waits for nothing. The address must lie inside a tensor. */
__device__ __forceinline__ void kp_prefetch(const void *address)
{
#ifdef __CUDACC__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
    /* A real read, so that a sanitizer sees a wrong address. */
    const char byte = *static_cast<const volatile char *>(address);
    static_cast<void>(byte);
#endif
}

} // namespace

#endif
