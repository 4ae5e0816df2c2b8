/* Opens a GPU, and manages its memory. */
#include "harness/backend/cuda/cuda.h"

#include "harness/backend/cuda/kernels.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

enum { GATHER_STEP = 1 << 18 };

/* Device memory for the harness's own kernels. */
typedef struct {
    kp_scan scan;
    int64_t indices[GATHER_STEP];
    uint64_t gathered[GATHER_STEP];
} scratch_space;

static kp_backend backend;
static scratch_space *scratch;
static cudaError_t first_error;

bool kp_cuda_ok(int status)
{
    if (first_error == cudaSuccess)
        first_error = status < 0 ? cudaErrorInvalidConfiguration : (cudaError_t)status;
    return status == cudaSuccess;
}

static void *allocate(size_t bytes)
{
    void *data = NULL;
    if (cudaMalloc(&data, bytes ? bytes : 1) == cudaSuccess)
        return data;
    cudaGetLastError();
    return NULL;
}

static void release(void *data)
{
    kp_cuda_ok((int)cudaFree(data));
}

static void *arena(size_t bytes)
{
    static void *data;
    static size_t size;
    if (data && bytes <= size)
        return data;
    release(data);
    data = allocate(size = bytes);
    return data;
}

static void copy(void *to, const void *from, size_t bytes)
{
    if (bytes)
        kp_cuda_ok(
            (int)cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, backend.context.stream));
}

static void transfer(void *to, const void *from, size_t bytes)
{
    copy(to, from, bytes);
    kp_cuda_ok((int)cudaStreamSynchronize(backend.context.stream));
}

static void fill(void *data, uint8_t byte, size_t bytes)
{
    if (bytes)
        kp_cuda_ok((int)cudaMemsetAsync(data, byte, bytes, backend.context.stream));
}

static void gather(void *to, const void *from, size_t element_bytes, const int64_t *indices,
                   int64_t count)
{
    for (int64_t done = 0; done < count; done += GATHER_STEP) {
        const int64_t step = count - done < GATHER_STEP ? count - done : GATHER_STEP;
        copy(scratch->indices, indices + done, (size_t)step * sizeof *indices);
        kp_cuda_ok(kp_launch_gather(&backend.context, scratch->gathered, from, element_bytes,
                                    scratch->indices, step));
        transfer((char *)to + (size_t)done * element_bytes, scratch->gathered,
                 (size_t)step * element_bytes);
    }
}

static void scan(const void *data, kp_dtype dtype, int64_t count, uint8_t poison, kp_scan *found)
{
    *found = (kp_scan){0};
    fill(&scratch->scan, 0, sizeof *found);
    kp_cuda_ok(kp_launch_scan(&backend.context, data, dtype, count, poison, &scratch->scan));
    transfer(found, &scratch->scan, sizeof *found);
}

static void rank_differences(const struct kp_difference_search *search)
{
    kp_cuda_ok(kp_launch_rank_differences(&backend.context, search));
}

static const char *finish(void)
{
    kp_cuda_ok((int)cudaDeviceSynchronize());
    cudaGetLastError(); /* an error that a launcher left unread is not the next one's */
    return first_error == cudaSuccess ? NULL : cudaGetErrorString(first_error);
}

static const char *explain(kp_status status)
{
    return status > 0 ? cudaGetErrorString((cudaError_t)status) : NULL;
}

enum { OLDEST_SM = 75 };

static bool find_device(int device, bool *absent, kp_error *error)
{
    int driver = 0;
    int count = 0;
    cudaDriverGetVersion(&driver);
    const cudaError_t status = cudaGetDeviceCount(&count);
    *absent = driver == 0 || status == cudaErrorNoDevice || status == cudaErrorStubLibrary;
    if (*absent)
        return kp_fail(error, KP_EXIT_MACHINE, "no NVIDIA GPU was found");
    if (status == cudaErrorInsufficientDriver)
        return kp_fail(error, KP_EXIT_MACHINE,
                       "the driver supports CUDA %d.%d, and kernproof was built with %d.%d: update "
                       "the driver, build with an older toolkit, or use --backend emu",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                       CUDART_VERSION % 1000 / 10);
    if (status != cudaSuccess)
        return kp_fail(error, KP_EXIT_MACHINE,
                       "the GPU is unusable (%s): see nvidia-smi, or use --backend emu",
                       cudaGetErrorString(status));
    if (device >= count)
        return kp_fail(error, KP_EXIT_MACHINE, "there is no GPU %d: --device goes from 0 to %d",
                       device, count - 1);
    return true;
}

/* As nvidia-smi writes it. */
static void add_uuid(cJSON *environment, const cudaUUID_t *uuid)
{
    char *text = kp_format("GPU");
    for (int i = 0; i < 16; i++)
        kp_append(&text, "%s%02x", i % 2 == 0 && i != 2 && i <= 10 ? "-" : "",
                  (unsigned char)uuid->bytes[i]);
    cJSON_AddStringToObject(environment, "gpu_uuid", text);
    free(text);
}

static void describe(int device, cJSON *environment)
{
    struct cudaDeviceProp gpu = {0};
    char pci_bus_id[32] = "";
    kp_cuda_ok((int)cudaGetDeviceProperties(&gpu, device));
    backend.device =
        (kp_device){sizeof(kp_device), 10 * gpu.major + gpu.minor, gpu.multiProcessorCount,
                    gpu.l2CacheSize, (int64_t)gpu.sharedMemPerBlockOptin};
    if (environment) {
        cJSON_AddStringToObject(environment, "gpu", gpu.name);
        add_uuid(environment, &gpu.uuid);
        cJSON_AddNumberToObject(environment, "sm", backend.device.sm);
        cJSON_AddNumberToObject(environment, "multiprocessors", gpu.multiProcessorCount);
        cJSON_AddNumberToObject(environment, "l2_bytes", gpu.l2CacheSize);
        cJSON_AddNumberToObject(environment, "memory_bytes", (double)gpu.totalGlobalMem);
        cJSON_AddStringToObject(
            environment, "cuda_runtime",
            kp_brief_format("%d.%d", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10).text);
    }
    cudaDeviceGetPCIBusId(pci_bus_id, sizeof pci_bus_id, device);
    kp_monitor_open(pci_bus_id, environment);
}

static const kp_backend *open_gpu(int device, cJSON *environment, bool *absent, kp_error *error)
{
    if (!find_device(device, absent, error))
        return NULL;
    backend = (kp_backend){
        .id = KP_CUDA,
        .context = {.struct_size = sizeof(kp_context), .device = &backend.device},
        .guard_bytes = 64 << 10,
        .arena = arena,
        .allocate = allocate,
        .release = release,
        .upload = transfer,
        .download = transfer,
        .copy = copy,
        .fill = fill,
        .gather = gather,
        .scan = scan,
        .rank_differences = rank_differences,
        .finish = finish,
        .explain = explain,
    };
    describe(device, environment);
    *absent = backend.device.sm < OLDEST_SM;
    if (*absent) {
        kp_set_error(error, KP_EXIT_MACHINE,
                     "GPU %d is sm_%d, and the kernels need sm_%d; --device chooses another",
                     device, backend.device.sm, OLDEST_SM);
        return NULL;
    }

    size_t total = 0;
    void *space = NULL;
    if (kp_cuda_ok((int)cudaSetDevice(device)) && kp_streams_open(&backend.context, environment) &&
        kp_cuda_ok((int)cudaMalloc(&space, sizeof *scratch)))
        backend.gpu = kp_cuda_timer_open(&backend);
    scratch = space;
    kp_cuda_ok((int)cudaMemGetInfo(&backend.capacity, &total));
    backend.capacity -= backend.capacity / 32; /* for modules, and plugins' own allocations */

    const char *fault = finish();
    if (first_error == cudaErrorNoKernelImageForDevice)
        kp_set_error(
            error, KP_EXIT_MACHINE,
            "this build has no code for sm_%d: configure it with -DCMAKE_CUDA_ARCHITECTURES=%d",
            backend.device.sm, backend.device.sm);
    else if (fault)
        kp_set_error(error, KP_EXIT_MACHINE,
                     "GPU %d is unusable (%s): see nvidia-smi, or use --backend emu", device,
                     fault);
    return fault ? NULL : &backend;
}

const kp_backend_type kp_cuda_backend = {.build = KP_CUDA_BUILD, .on_gpu = true, .open = open_gpu};
