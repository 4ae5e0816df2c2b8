/* Captures a launch in a CUDA graph, to learn which kernels it runs and what they use. It asks the
 * driver, since a plugin's kernels belong to the plugin's own copy of the runtime. */
#include "harness/backend/cuda/cuda.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

enum { MAX_LISTED = 16 };

static struct {
    CUresult (*node_params)(CUgraphNode, CUDA_KERNEL_NODE_PARAMS *);
    CUresult (*attribute)(int *, CUfunction_attribute, CUfunction);
    CUresult (*resident_blocks)(int *, CUfunction, int, size_t);
    CUresult (*name)(const char **, CUfunction); /* from CUDA 12.3 on */
} driver;

static bool find_driver(void)
{
    void *library = driver.node_params ? NULL : dlopen("libcuda.so.1", RTLD_LAZY);
    if (library) {
        *(void **)&driver.node_params = dlsym(library, "cuGraphKernelNodeGetParams_v2");
        *(void **)&driver.attribute = dlsym(library, "cuFuncGetAttribute");
        *(void **)&driver.resident_blocks =
            dlsym(library, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
        *(void **)&driver.name = dlsym(library, "cuFuncGetName");
    }
    return driver.node_params && driver.attribute && driver.resident_blocks;
}

/* "staged<float, 4>": without its return type, unnamed namespaces and parameters. */
static cJSON *short_name(CUfunction function)
{
    static const char unnamed[] = "(anonymous namespace)::";
    const char *mangled = NULL;
    if (!driver.name || driver.name(&mangled, function) != CUDA_SUCCESS)
        return cJSON_CreateString("kernel");
    int status = 0;
    char *name = __cxa_demangle(mangled, NULL, NULL, &status);
    if (!name)
        return cJSON_CreateString(mangled);
    for (char *found; (found = strstr(name, unnamed));)
        memmove(found, found + strlen(unnamed), strlen(found + strlen(unnamed)) + 1);
    char *end = name;
    for (int depth = 0; *end && (depth || *end != '('); end++)
        depth += (*end == '<') - (*end == '>');
    *end = '\0';
    cJSON *text = cJSON_CreateString(kp_starts_with(name, "void ") ? name + 5 : name);
    free(name);
    return text;
}

static int attribute(CUfunction function, CUfunction_attribute which)
{
    int value = 0;
    driver.attribute(&value, which, function);
    return value;
}

static void describe_kernel(const CUDA_KERNEL_NODE_PARAMS *node, cJSON *kernels)
{
    const int threads = (int)(node->blockDimX * node->blockDimY * node->blockDimZ);
    int device = 0;
    int most_threads = 1;
    int resident = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&most_threads, cudaDevAttrMaxThreadsPerMultiProcessor, device);
    driver.resident_blocks(&resident, node->func, threads, node->sharedMemBytes);

    cJSON *kernel = cJSON_CreateObject();
    cJSON_AddItemToArray(kernels, kernel);
    kp_json_set(kernel, "name", short_name(node->func));
    cJSON_AddNumberToObject(kernel, "blocks",
                            (double)node->gridDimX * node->gridDimY * node->gridDimZ);
    cJSON_AddNumberToObject(kernel, "threads", threads);
    cJSON_AddNumberToObject(kernel, "registers", attribute(node->func, CU_FUNC_ATTRIBUTE_NUM_REGS));
    cJSON_AddNumberToObject(kernel, "spill_bytes",
                            attribute(node->func, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
    cJSON_AddNumberToObject(kernel, "shared_bytes",
                            (double)node->sharedMemBytes +
                                attribute(node->func, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    const int whole_warps = (threads + 31) & ~31;
    kp_json_set_figure(kernel, "occupancy", (double)resident * whole_warps / most_threads);
}

static void list_kernels(cudaGraph_t graph, cJSON *kernels)
{
    cudaGraphNode_t nodes[MAX_LISTED];
    size_t count = MAX_LISTED;
    if (!find_driver() || cudaGraphGetNodes(graph, nodes, &count) != cudaSuccess)
        return;
    for (size_t i = 0; i < count && i < MAX_LISTED; i++) {
        enum cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
        CUDA_KERNEL_NODE_PARAMS node = {0};
        if (cudaGraphNodeGetType(nodes[i], &type) == cudaSuccess &&
            type == cudaGraphNodeTypeKernel &&
            driver.node_params(nodes[i], &node) == CUDA_SUCCESS && node.func)
            describe_kernel(&node, kernels);
    }
}

/* The relaxed mode lets a launcher allocate. */
cJSON *kp_cuda_capture(const kp_context *context, kp_launcher launch, void *closure)
{
    if (!kp_cuda_ok((int)cudaStreamBeginCapture(context->stream, cudaStreamCaptureModeRelaxed)))
        return NULL;
    const kp_status status = launch(closure);
    cudaGraph_t graph = NULL;
    cJSON *kernels = NULL;
    if (cudaStreamEndCapture(context->stream, &graph) == cudaSuccess) {
        if (status == KP_OK) {
            kernels = cJSON_CreateArray();
            list_kernels(graph, kernels);
        }
        cudaGraphDestroy(graph);
    }
    cudaGetLastError();
    return kernels;
}
