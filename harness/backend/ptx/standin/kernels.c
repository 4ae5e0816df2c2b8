/* The calls that nvcc generates, and those that launch or describe a kernel. */
#include "harness/backend/ptx/standin/standin.h"

/* A kernel or a variable, by its address on the host. */
typedef struct entry {
    const void *key;
    ptx_symbol symbol;
    int allowed_shared_bytes;
    bool managed; /* its key is the host's pointer to it */
    struct entry *next;
} entry;

static entry *entries;
static struct cudaLaunchConfig_st configurations[8]; /* <<<>>> may nest in arguments */
static unsigned configuration_count;

void **__cudaRegisterFatBinary(void *fatbin);
void __cudaRegisterFatBinaryEnd(void **fatbin);
void __cudaUnregisterFatBinary(void **fatbin);
void __cudaRegisterFunction(void **fatbin, const char *key, char *unused, const char *name);
void __cudaRegisterVar(void **fatbin, char *key, char *unused, const char *name);
void __cudaRegisterManagedVar(void **fatbin, void **pointer, char *unused, const char *name);
char __cudaInitModule(void **fatbin);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream);
cudaError_t __cudaGetKernel(const void **handle, const void *key);
cudaError_t __cudaLaunchKernel(const void *key, dim3 grid, dim3 block, void **args, size_t shared,
                               cudaStream_t stream);
cudaError_t __cudaLaunchKernel_ptsz(const void *key, dim3 grid, dim3 block, void **args,
                                    size_t shared, cudaStream_t stream);

void **__cudaRegisterFatBinary(void *fatbin)
{
    return fatbin;
}

void __cudaRegisterFatBinaryEnd(void **fatbin)
{
    (void)fatbin;
}

void __cudaUnregisterFatBinary(void **fatbin)
{
    (void)fatbin;
}

static void add_entry(const void *key, const void *fatbin, const char *name)
{
    entry *added = malloc(sizeof *added);
    if (!added)
        abort();
    *added = (entry){key, {fatbin, name}, -1, false, entries};
    entries = added;
}

void __cudaRegisterFunction(void **fatbin, const char *key, char *unused, const char *name)
{
    (void)unused;
    add_entry(key, fatbin, name);
}

void __cudaRegisterVar(void **fatbin, char *key, char *unused, const char *name)
{
    (void)unused;
    add_entry(key, fatbin, name);
}

void __cudaRegisterManagedVar(void **fatbin, void **pointer, char *unused, const char *name)
{
    (void)unused;
    add_entry(pointer, fatbin, name);
    entries->managed = true;
}

/* It is called before the host first touches a __managed__ variable. */
char __cudaInitModule(void **fatbin)
{
    for (const entry *each = kp_ptx_host ? entries : NULL; each; each = each->next)
        if (each->managed && each->symbol.fatbin == fatbin)
            *(void **)each->key = kp_ptx_host->variable(each->symbol, &(size_t){0});
    return (char)(kp_ptx_host != NULL);
}

static entry *find_entry(const void *key)
{
    entry *found = kp_ptx_host ? entries : NULL;
    while (found && found->key != key)
        found = found->next;
    return found;
}

void *standin_variable(const void *symbol, size_t *bytes)
{
    const entry *variable = find_entry(symbol);
    return variable ? kp_ptx_host->variable(variable->symbol, bytes) : NULL;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream)
{
    configurations[configuration_count++ % 8] =
        (cudaLaunchConfig_t){grid, block, shared, stream, NULL, 0};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream)
{
    const cudaLaunchConfig_t *config = &configurations[--configuration_count % 8];
    *grid = config->gridDim;
    *block = config->blockDim;
    *shared = config->dynamicSmemBytes;
    *stream = config->stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void **handle, const void *key)
{
    *handle = key;
    return cudaSuccess;
}

static void apply_attribute(ptx_launch_call *call, const cudaLaunchAttribute *attribute)
{
    if (attribute->id == cudaLaunchAttributeCooperative)
        call->cooperative = attribute->val.cooperative;
    else if (attribute->id == cudaLaunchAttributeProgrammaticStreamSerialization)
        call->programmatic = attribute->val.programmaticStreamSerializationAllowed;
    else if (attribute->id == cudaLaunchAttributeClusterDimension)
        memcpy(call->cluster, &attribute->val.clusterDim, sizeof call->cluster);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args)
{
    const entry *kernel = find_entry(func);
    if (!kernel)
        return standin_result(cudaErrorInvalidDeviceFunction);
    const dim3 grid = config->gridDim, block = config->blockDim;
    ptx_launch_call call = {kernel->symbol,
                            args,
                            {grid.x, grid.y, grid.z},
                            {block.x, block.y, block.z},
                            .shared_bytes = config->dynamicSmemBytes,
                            .allowed_shared_bytes = kernel->allowed_shared_bytes,
                            .stream = config->stream};
    for (unsigned i = 0; i < config->numAttrs; i++)
        apply_attribute(&call, &config->attrs[i]);
    return kp_ptx_host->launch(&call) ? cudaSuccess : standin_result(cudaErrorInvalidValue);
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    const cudaLaunchConfig_t config = {gridDim, blockDim, sharedMem, stream, NULL, 0};
    return cudaLaunchKernelExC(&config, func, args);
}

cudaError_t __cudaLaunchKernel(const void *key, dim3 grid, dim3 block, void **args, size_t shared,
                               cudaStream_t stream)
{
    return cudaLaunchKernel(key, grid, block, args, shared, stream);
}

cudaError_t __cudaLaunchKernel_ptsz(const void *key, dim3 grid, dim3 block, void **args,
                                    size_t shared, cudaStream_t stream)
{
    return cudaLaunchKernel(key, grid, block, args, shared, stream ? stream : cudaStreamPerThread);
}

cudaError_t cudaLaunchCooperativeKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                                        size_t sharedMem, cudaStream_t stream)
{
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    const cudaLaunchConfig_t config = {gridDim, blockDim, sharedMem, stream, &cooperative, 1};
    return cudaLaunchKernelExC(&config, func, args);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    const entry *kernel = find_entry(func);
    if (!kernel)
        return standin_result(cudaErrorInvalidDeviceFunction);
    const ptx_kernel_facts facts = kp_ptx_host->describe(kernel->symbol);
    memset(attr, 0, sizeof *attr);
    attr->sharedSizeBytes = facts.shared_bytes;
    attr->localSizeBytes = facts.local_bytes;
    attr->maxThreadsPerBlock = (int)facts.max_threads;
    attr->numRegs = 32;
    attr->ptxVersion = attr->binaryVersion = (int)facts.target;
    attr->maxDynamicSharedSizeBytes = kernel->allowed_shared_bytes >= 0
                                          ? kernel->allowed_shared_bytes
                                          : (48 << 10) - (int)facts.shared_bytes;
    attr->preferredShmemCarveout = -1;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value)
{
    entry *kernel = find_entry(func);
    if (!kernel)
        return standin_result(cudaErrorInvalidDeviceFunction);
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return cudaSuccess;
    const int fixed = (int)kp_ptx_host->describe(kernel->symbol).shared_bytes;
    if (value < 0 || value > kp_ptx_host->shared_bytes - fixed)
        return standin_result(cudaErrorInvalidValue);
    kernel->allowed_shared_bytes = value;
    return cudaSuccess;
}

cudaError_t cudaFuncSetCacheConfig(const void *func, enum cudaFuncCache cacheConfig)
{
    (void)cacheConfig;
    return find_entry(func) ? cudaSuccess : standin_result(cudaErrorInvalidDeviceFunction);
}

/* By threads and shared memory. Registers, which only ptxas knows, do not limit it. */
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize)
{
    const entry *kernel = find_entry(func);
    if (!kernel || blockSize < 1)
        return standin_result(cudaErrorInvalidValue);
    const size_t each = kp_ptx_host->describe(kernel->symbol).shared_bytes + dynamicSMemSize + 1024;
    const int by_shared = (int)(((size_t)kp_ptx_host->shared_bytes + 1024) / each);
    const int by_threads = blockSize > 1024  ? 0
                           : blockSize <= 64 ? 32
                                             : 64 / ((blockSize + 31) / 32);
    *numBlocks = by_shared < by_threads ? by_shared : by_threads;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned flags)
{
    (void)flags;
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, func, blockSize,
                                                         dynamicSMemSize);
}

cudaError_t cudaOccupancyMaxActiveClusters(int *numClusters, const void *func,
                                           const cudaLaunchConfig_t *launchConfig)
{
    (void)launchConfig;
    *numClusters = 2;
    return find_entry(func) ? cudaSuccess : standin_result(cudaErrorInvalidDeviceFunction);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *clusterSize, const void *func,
                                                 const cudaLaunchConfig_t *launchConfig)
{
    (void)launchConfig;
    *clusterSize = 8;
    return find_entry(func) ? cudaSuccess : standin_result(cudaErrorInvalidDeviceFunction);
}
