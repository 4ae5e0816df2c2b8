/* Allocations, copies and fills. Device memory is the host's. */
#include "harness/backend/ptx/standin/standin.h"

static cudaError_t allocate(void **data, size_t bytes, ptx_memory_kind kind)
{
    STANDIN_NEEDS_HOST();
    *data = bytes ? kp_ptx_host->allocate(bytes, kind) : NULL;
    return *data || !bytes ? cudaSuccess : standin_result(cudaErrorMemoryAllocation);
}

static cudaError_t release(void *data)
{
    STANDIN_NEEDS_HOST();
    return !data || kp_ptx_host->release(data) ? cudaSuccess
                                               : standin_result(cudaErrorInvalidValue);
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return allocate(devPtr, size, PTX_DEVICE_MEMORY);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags)
{
    (void)flags;
    return allocate(devPtr, size, PTX_DEVICE_MEMORY);
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream)
{
    (void)hStream;
    return allocate(devPtr, size, PTX_DEVICE_MEMORY);
}

cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height)
{
    *pitch = (width + 511) / 512 * 512;
    return cudaMalloc(devPtr, *pitch * height);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return allocate(ptr, size, PTX_HOST_MEMORY);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    (void)flags;
    return cudaMallocHost(pHost, size);
}

cudaError_t cudaFree(void *devPtr)
{
    const cudaError_t error = devPtr ? cudaDeviceSynchronize() : cudaSuccess;
    return error ? error : release(devPtr);
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream)
{
    (void)hStream;
    return release(devPtr);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return cudaFree(ptr);
}

STANDIN_IGNORES(cudaMemAdvise)
STANDIN_IGNORES(cudaMemAdvise_v2)
STANDIN_IGNORES(cudaMemPrefetchAsync)
STANDIN_IGNORES(cudaMemPrefetchAsync_v2)

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned flags)
{
    (void)flags;
    STANDIN_NEEDS_HOST();
    kp_ptx_host->pin(ptr, size);
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *ptr)
{
    return cudaHostRegister(ptr, 0, 0);
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned flags)
{
    (void)flags;
    *pDevice = pHost;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr)
{
    STANDIN_NEEDS_HOST();
    const ptx_memory_kind kind = kp_ptx_host->kind_of(ptr);
    memset(attributes, 0, sizeof *attributes);
    attributes->type = (enum cudaMemoryType)kind;
    attributes->devicePointer = kind == PTX_UNKNOWN_MEMORY ? NULL : (void *)ptr;
    attributes->hostPointer = kind == PTX_DEVICE_MEMORY ? NULL : (void *)ptr;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    STANDIN_NEEDS_HOST();
    *free = *total = kp_ptx_host->memory_bytes;
    return cudaSuccess;
}

/* Rows of `width` bytes. Without a source it is a fill with `value`. */
typedef struct {
    char *to;
    const char *from;
    size_t width, height, to_pitch, from_pitch;
    enum cudaMemcpyKind kind;
    int value;
} transfer;

/* What lies out of bounds has failed the row, and the caller need not know. */
static cudaError_t move(transfer t, bool copies, cudaStream_t stream, const void *caller)
{
    STANDIN_NEEDS_HOST();
    const bool both = t.kind == cudaMemcpyDeviceToDevice;
    if (!t.width || !t.height)
        return cudaSuccess;
    if (!t.to || (copies && !t.from))
        return standin_result(cudaErrorInvalidValue);
    kp_ptx_host->enqueue(stream);
    if (!kp_ptx_host->may_touch(t.to, (t.height - 1) * t.to_pitch + t.width,
                                both || t.kind == cudaMemcpyHostToDevice, caller) ||
        (copies && !kp_ptx_host->may_touch(t.from, (t.height - 1) * t.from_pitch + t.width,
                                           both || t.kind == cudaMemcpyDeviceToHost, caller)))
        return cudaSuccess;
    for (size_t row = 0; row < t.height; row++)
        if (copies)
            memmove(t.to + row * t.to_pitch, t.from + row * t.from_pitch, t.width);
        else
            memset(t.to + row * t.to_pitch, t.value, t.width);
    return cudaSuccess;
}

static cudaError_t copy_and_wait(transfer t, const void *caller)
{
    const cudaError_t error = move(t, true, NULL, caller);
    if (!error && t.kind != cudaMemcpyDeviceToDevice)
        standin_wait_for(NULL);
    return error;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return move((transfer){dst, src, count, 1, .kind = kind}, true, stream, STANDIN_CALLER);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    return copy_and_wait((transfer){dst, src, count, 1, .kind = kind}, STANDIN_CALLER);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return move((transfer){dst, src, width, height, dpitch, spitch, kind, 0}, true, stream,
                STANDIN_CALLER);
}

cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind)
{
    return copy_and_wait((transfer){dst, src, width, height, dpitch, spitch, kind, 0},
                         STANDIN_CALLER);
}

static transfer fill(void *to, size_t pitch, int value, size_t width, size_t height)
{
    return (transfer){to, NULL, width, height, pitch, 0, cudaMemcpyDeviceToDevice, value};
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    return move(fill(devPtr, 0, value, count, 1), false, stream, STANDIN_CALLER);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return move(fill(devPtr, 0, value, count, 1), false, NULL, STANDIN_CALLER);
}

cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    return move(fill(devPtr, pitch, value, width, height), false, stream, STANDIN_CALLER);
}

cudaError_t cudaMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height)
{
    return move(fill(devPtr, pitch, value, width, height), false, NULL, STANDIN_CALLER);
}

cudaError_t cudaGetSymbolAddress(void **devPtr, const void *symbol)
{
    size_t bytes = 0;
    *devPtr = standin_variable(symbol, &bytes);
    return *devPtr ? cudaSuccess : standin_result(cudaErrorInvalidSymbol);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    return standin_variable(symbol, size) ? cudaSuccess : standin_result(cudaErrorInvalidSymbol);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *data = NULL;
    const cudaError_t error = cudaGetSymbolAddress(&data, symbol);
    return error ? error
                 : move((transfer){(char *)data + offset, src, count, 1, .kind = kind}, true,
                        stream, STANDIN_CALLER);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t count, size_t offset,
                               enum cudaMemcpyKind kind)
{
    void *data = NULL;
    const cudaError_t error = cudaGetSymbolAddress(&data, symbol);
    return error ? error
                 : copy_and_wait((transfer){(char *)data + offset, src, count, 1, .kind = kind},
                                 STANDIN_CALLER);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t count, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *data = NULL;
    const cudaError_t error = cudaGetSymbolAddress(&data, symbol);
    return error ? error
                 : move((transfer){dst, (char *)data + offset, count, 1, .kind = kind}, true,
                        stream, STANDIN_CALLER);
}

cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    void *data = NULL;
    const cudaError_t error = cudaGetSymbolAddress(&data, symbol);
    return error ? error
                 : copy_and_wait((transfer){dst, (char *)data + offset, count, 1, .kind = kind},
                                 STANDIN_CALLER);
}
