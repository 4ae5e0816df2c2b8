/* Errors, and the one device: an H100, but for what the harness says. */
#include "harness/backend/ptx/standin/standin.h"

const ptx_host *kp_ptx_host;
static cudaError_t last_error;

cudaError_t standin_result(cudaError_t error)
{
    return last_error = error;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error)
{
#define NAMED(name)      \
    if (error == (name)) \
    return #name
    NAMED(cudaSuccess);
    NAMED(cudaErrorInvalidValue);
    NAMED(cudaErrorMemoryAllocation);
    NAMED(cudaErrorInvalidSymbol);
    NAMED(cudaErrorInvalidDeviceFunction);
    NAMED(cudaErrorNoDevice);
    NAMED(cudaErrorInvalidDevice);
    NAMED(cudaErrorInvalidResourceHandle);
    return "cudaErrorUnknown";
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error ? cudaGetErrorName(error) : "no error";
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    return device ? standin_result(cudaErrorInvalidDevice) : cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    return cudaRuntimeGetVersion(driverVersion);
}

/* CUDA's defaults. They are only reported: nothing here is held to them. */
static size_t limits[cudaLimitPersistingL2CacheSize + 1] = {
    [cudaLimitStackSize] = 1024,           [cudaLimitPrintfFifoSize] = 1 << 20,
    [cudaLimitMallocHeapSize] = 8 << 20,   [cudaLimitDevRuntimePendingLaunchCount] = 2048,
    [cudaLimitMaxL2FetchGranularity] = 64,
};

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    if ((size_t)limit >= sizeof limits / sizeof *limits)
        return standin_result(cudaErrorInvalidValue);
    limits[limit] = value;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *pValue, enum cudaLimit limit)
{
    if ((size_t)limit >= sizeof limits / sizeof *limits)
        return standin_result(cudaErrorInvalidValue);
    *pValue = limits[limit];
    return cudaSuccess;
}

STANDIN_IGNORES(cudaSetDeviceFlags)
STANDIN_IGNORES(cudaDeviceSetCacheConfig)
STANDIN_IGNORES(cudaDeviceSetSharedMemConfig)
STANDIN_IGNORES(cudaFuncSetSharedMemConfig)
STANDIN_IGNORES(cudaCtxResetPersistingL2Cache)
STANDIN_IGNORES(cudaProfilerStart)
STANDIN_IGNORES(cudaProfilerStop)

/* The attribute, the member of cudaDeviceProp, and the value. */
#define PROPERTIES(X)                                                                  \
    X(ComputeCapabilityMajor, major, kp_ptx_host->sm / 10)                             \
    X(ComputeCapabilityMinor, minor, kp_ptx_host->sm % 10)                             \
    X(MultiProcessorCount, multiProcessorCount, kp_ptx_host->multiprocessors)          \
    X(L2CacheSize, l2CacheSize, kp_ptx_host->l2_bytes)                                 \
    X(MaxSharedMemoryPerBlock, sharedMemPerBlock, 48 << 10)                            \
    X(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin, kp_ptx_host->shared_bytes) \
    X(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor, 228 << 10)         \
    X(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock, 1024)                   \
    X(TotalConstantMemory, totalConstMem, 64 << 10)                                    \
    X(WarpSize, warpSize, 32)                                                          \
    X(MaxThreadsPerBlock, maxThreadsPerBlock, 1024)                                    \
    X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor, 2048)                  \
    X(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor, 32)                      \
    X(MaxRegistersPerBlock, regsPerBlock, 64 << 10)                                    \
    X(MaxRegistersPerMultiprocessor, regsPerMultiprocessor, 64 << 10)                  \
    X(MaxBlockDimX, maxThreadsDim[0], 1024)                                            \
    X(MaxBlockDimY, maxThreadsDim[1], 1024)                                            \
    X(MaxBlockDimZ, maxThreadsDim[2], 64)                                              \
    X(MaxGridDimX, maxGridSize[0], INT32_MAX)                                          \
    X(MaxGridDimY, maxGridSize[1], 65535)                                              \
    X(MaxGridDimZ, maxGridSize[2], 65535)                                              \
    X(GlobalMemoryBusWidth, memoryBusWidth, 5120)                                      \
    X(ConcurrentKernels, concurrentKernels, 1)                                         \
    X(CooperativeLaunch, cooperativeLaunch, 1)                                         \
    X(ClusterLaunch, clusterLaunch, kp_ptx_host->sm >= 90)                             \
    X(UnifiedAddressing, unifiedAddressing, 1)                                         \
    X(ManagedMemory, managedMemory, 1)                                                 \
    X(CanMapHostMemory, canMapHostMemory, 1)                                           \
    X(MemoryPoolsSupported, memoryPoolsSupported, 1)

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    STANDIN_NEEDS_HOST();
    *value = attr == cudaDevAttrClockRate || attr == cudaDevAttrMemoryClockRate ? 1000000 : 0;
#define ANSWER(attribute, member, answer) \
    if (attr == cudaDevAttr##attribute)   \
        *value = (answer);
    PROPERTIES(ANSWER)
    return cudaSetDevice(device);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    static const char name[] = "kernproof ptx";
    STANDIN_NEEDS_HOST();
    memset(prop, 0, sizeof *prop);
    memcpy(prop->name, name, sizeof name);
    prop->totalGlobalMem = kp_ptx_host->memory_bytes;
#define FILL(attribute, member, answer) prop->member = (__typeof__(prop->member))(answer);
    PROPERTIES(FILL)
    return cudaSetDevice(device);
}

/* The driver's functions, such as those that make a tensor map, are all missing. */
static const char *driver_function;

static int lack_driver_function(void)
{
    kp_ptx_host->lacks(driver_function, STANDIN_CALLER);
    return 0;
}

static cudaError_t find_driver_function(const char *symbol, void **function,
                                        enum cudaDriverEntryPointQueryResult *status)
{
    int (*const missing)(void) = lack_driver_function;
    STANDIN_NEEDS_HOST();
    driver_function = symbol;
    memcpy(function, &missing, sizeof missing);
    if (status)
        *status = cudaDriverEntryPointSuccess;
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *driverStatus)
{
    (void)flags;
    return find_driver_function(symbol, funcPtr, driverStatus);
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus)
{
    (void)cudaVersion, (void)flags;
    return find_driver_function(symbol, funcPtr, driverStatus);
}
#endif
