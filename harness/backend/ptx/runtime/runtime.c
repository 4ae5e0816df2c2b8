#include "harness/backend/ptx/runtime/runtime.h"

#include "harness/backend/ptx/hazards/shadow.h"
#include "harness/backend/ptx/runtime/modules.h"
#include "harness/backend/ptx/runtime/streams.h"
#include "harness/support/files.h"
#include "harness/support/process.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { DEFAULT_SHARED_BYTES = 48 << 10, MAX_CLUSTER_BLOCKS = 16, GRID_WORKSPACE_BYTES = 64 };

static ptx_runtime runtime;
static ptx_device *const device = &runtime.device;
static ptx_findings *const findings = &runtime.device.checker.findings;

/* Launches. */

static ptx_dims dims_of(const uint32_t values[3])
{
    return (ptx_dims){values[0], values[1], values[2]};
}

#define refuse(...) kp_fail(&runtime.refusal, KP_EXIT_FAILED, __VA_ARGS__)

static bool has_legal_shape(const ptx_launch *launch)
{
    const ptx_function *kernel = launch->program->kernel;
    const ptx_dims grid = launch->grid, block = launch->block, cluster = launch->cluster;
    const uint32_t most = kernel->max_threads ? kernel->max_threads : 1024;
    if (!ptx_volume(grid) || grid.x > INT32_MAX || grid.y > UINT16_MAX || grid.z > UINT16_MAX)
        return refuse("a grid of %u x %u x %u blocks", grid.x, grid.y, grid.z);
    if (!ptx_volume(block) || block.x > 1024 || block.y > 1024 || block.z > 64 ||
        ptx_volume(block) > 1024 || ptx_volume(block) > most ||
        (kernel->block[0] && memcmp(&block, kernel->block, sizeof block) != 0))
        return refuse("blocks of %u x %u x %u threads, for a kernel that takes at most %u", block.x,
                      block.y, block.z, most);
    if (!ptx_volume(cluster) || ptx_volume(cluster) > MAX_CLUSTER_BLOCKS || grid.x % cluster.x ||
        grid.y % cluster.y || grid.z % cluster.z)
        return refuse("clusters of %u x %u x %u blocks in a grid of %u x %u x %u", cluster.x,
                      cluster.y, cluster.z, grid.x, grid.y, grid.z);
    return true;
}

static bool has_shared_memory(const ptx_launch_call *call, const ptx_program *program)
{
    const size_t allowed = call->allowed_shared_bytes >= 0
                               ? (size_t)call->allowed_shared_bytes
                               : DEFAULT_SHARED_BYTES - program->shared_bytes;
    if (program->shared_bytes > DEFAULT_SHARED_BYTES)
        ptx_add_finding(findings, PTX_FAULT,
                        "too much shared memory: the kernel at %s declares %u bytes, and no GPU "
                        "allows more than %d of static shared memory",
                        ptx_place_text(program->code).text, program->shared_bytes,
                        DEFAULT_SHARED_BYTES);
    return call->shared_bytes <= allowed ||
           refuse("%zu bytes of dynamic shared memory, for a kernel that is allowed %zu: see "
                  "cudaFuncAttributeMaxDynamicSharedMemorySize",
                  call->shared_bytes, allowed);
}

static bool launch_kernel(const ptx_launch_call *call)
{
    const ptx_program *program = ptx_load_kernel(device, call->kernel, runtime.host.sm);
    if (!program)
        return true;
    const uint32_t *cluster =
        program->kernel->cluster[0] ? program->kernel->cluster : call->cluster;
    ptx_launch launch = {device,
                         program,
                         dims_of(call->grid),
                         dims_of(call->block),
                         cluster[0] ? dims_of(cluster) : (ptx_dims){1, 1, 1},
                         .clustered = cluster[0] != 0,
                         .dynamic_shared = (uint32_t)call->shared_bytes};
    if (!has_legal_shape(&launch) || !has_shared_memory(call, program))
        return false;
    if (call->cooperative && !ptx_fit_together(&launch, ptx_volume(launch.grid)))
        return refuse("a cooperative grid of %llu blocks, more than an H100 can run at once",
                      (unsigned long long)ptx_volume(launch.grid));
    ptx_launch_record record = {program, launch.grid, launch.block,
                                .programmatic = call->programmatic};
    const ptx_stream_clock *complete = ptx_enqueue(call->stream, &record.stream);
    record.sequence = complete->of[record.stream];
    if (findings->stopped)
        return true;

    const ptx_extent *params = ptx_kernel_routine(program)->params;
    for (size_t i = 0; i < program->kernel->param_count; i++)
        memcpy(program->params + params[i].offset, call->arguments[i], params[i].size);
    if (call->cooperative)
        launch.grid_workspace = (uintptr_t)ptx_device_allocate(
            device, GRID_WORKSPACE_BYTES, PTX_ALLOCATION, "the grid's barrier");
    ptx_checker_begin_launch(&device->checker, record, complete);
    ptx_meter_run(&runtime.meter, launch);
    ptx_device_release(device, launch.grid_workspace);
    return true;
}

static ptx_kernel_facts describe(ptx_symbol kernel)
{
    const ptx_program *program = ptx_load_kernel(device, kernel, runtime.host.sm);
    if (!program)
        return (ptx_kernel_facts){(uint32_t)runtime.host.sm, 1024, 0, 0};
    const uint32_t threads = program->kernel->max_threads;
    return (ptx_kernel_facts){program->module->target, threads ? threads : 1024,
                              program->shared_bytes, program->local_bytes};
}

/* Memory. */

static void *variable(ptx_symbol symbol, size_t *bytes)
{
    const ptx_variable *found = ptx_load_variable(device, symbol, runtime.host.sm);
    *bytes = found ? found->size : 0;
    return found ? found->data : NULL;
}

static void *allocate(size_t bytes, ptx_memory_kind kind)
{
    return kind == PTX_HOST_MEMORY
               ? ptx_device_allocate(device, bytes, PTX_HOST_ALLOCATION,
                                     "a block from cudaMallocHost")
               : ptx_device_allocate(device, bytes, PTX_ALLOCATION, "a block from cudaMalloc");
}

static bool release(void *data)
{
    return ptx_device_release(device, (uintptr_t)data);
}

static ptx_area *area_at(const void *data)
{
    ptx_area *area = ptx_nearest_area(&device->memory, (uintptr_t)data);
    return ptx_area_holds(area, (uintptr_t)data, 1) ? area : NULL;
}

static void pin(void *data, size_t bytes)
{
    ptx_area *area = area_at(data);
    if (bytes && !area)
        ptx_areas_add(&device->memory, &(ptx_area){(uintptr_t)data, bytes, data,
                                                   "registered host memory", .kind = PTX_PINNED});
    else if (!bytes && area && area->kind == PTX_PINNED)
        ptx_areas_remove(&device->memory, area);
}

static ptx_memory_kind kind_of(const void *data)
{
    const ptx_area *area = area_at(data);
    if (!area)
        return PTX_UNKNOWN_MEMORY;
    return area->kind == PTX_HOST_ALLOCATION || area->kind == PTX_PINNED ? PTX_HOST_MEMORY
                                                                         : PTX_DEVICE_MEMORY;
}

/* " at mine.cu:42" for a return address in a plugin, or nothing. */
static ptx_phrase call_site(const void *caller)
{
    ptx_phrase site = {""};
    Dl_info library;
    if (!dladdr(caller, &library))
        return site;
    const kp_brief offset =
        kp_brief_format("%#tx", (const char *)caller - 1 - (char *)library.dli_fbase);
    kp_process lookup = kp_process_run(
        (const char *const[]){"addr2line", "-i", "-e", library.dli_fname, offset.text, NULL}, NULL);
    kp_strings lines = {0};
    kp_strings_split(&lines, lookup.out, "\n");
    for (size_t i = lines.count; i-- > 0;) {
        char *line = lines.items[i], *remark = strstr(line, " (discriminator");
        if (remark)
            *remark = '\0';
        if (!strchr(kp_base_name(line), '?') && !ptx_is_library_header(line))
            snprintf(site.text, sizeof site.text, " at %.200s", kp_base_name(line));
    }
    kp_make_printable(site.text);
    kp_strings_free(&lines);
    kp_process_free(&lookup);
    return site;
}

static bool may_touch(const void *data, size_t bytes, bool on_device, const void *caller)
{
    const ptx_area *area = area_at(data);
    if (area ? ptx_area_holds(area, (uintptr_t)data, bytes) : !on_device)
        return true;
    if (!findings->stopped)
        ptx_add_finding(findings, PTX_FAULT,
                        "out of bounds: a copy or fill of %zu bytes%s goes %s%s", bytes,
                        call_site(caller).text,
                        area ? "past the end of " : "outside every tensor and allocation",
                        area ? area->name : "");
    return false;
}

/* The rest. */

static void *create_stream(bool blocking)
{
    void *stream = ptx_create_stream(blocking);
    if (!stream)
        ptx_add_finding(findings, PTX_CANNOT_RUN, "it has more streams than ptx can follow");
    return stream;
}

static void enqueue(void *stream)
{
    ptx_enqueue(stream, &(uint32_t){0});
}

static const char *library_of(const char *function)
{
    static const char *const libraries[][2] = {
        {"cublas", " of cuBLAS"}, {"cudnn", " of cuDNN"},       {"cufft", " of cuFFT"},
        {"curand", " of cuRAND"}, {"cusparse", " of cuSPARSE"}, {"cusolver", " of cuSOLVER"},
        {"nccl", " of NCCL"},     {"nvrtc", " of NVRTC"},       {"cuda", ""},
        {"cu", " of the driver"}};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        if (kp_starts_with(function, libraries[i][0]))
            return libraries[i][1];
    return "";
}

static void lacks(const char *function, const void *caller)
{
    if (!findings->stopped)
        ptx_add_finding(findings, PTX_CANNOT_RUN, "it calls %.100s%s%s, which ptx cannot run",
                        function, library_of(function), call_site(caller).text);
}

ptx_runtime *ptx_runtime_open(const kp_device *about, size_t memory_bytes)
{
    device->multiprocessors = (uint32_t)about->multiprocessors;
    runtime.host = (ptx_host){
        .sm = about->sm,
        .multiprocessors = about->multiprocessors,
        .l2_bytes = (int)about->l2_bytes,
        .shared_bytes = (int)about->shared_bytes,
        .memory_bytes = memory_bytes,
        .launch = launch_kernel,
        .describe = describe,
        .variable = variable,
        .allocate = allocate,
        .release = release,
        .pin = pin,
        .kind_of = kind_of,
        .may_touch = may_touch,
        .create_stream = create_stream,
        .stream_blocks = ptx_stream_blocks,
        .destroy_stream = ptx_destroy_stream,
        .enqueue = enqueue,
        .create_event = ptx_create_event,
        .record = ptx_record_event,
        .wait = ptx_wait_event,
        .synchronize = ptx_synchronize,
        .lacks = lacks,
    };
    return &runtime;
}

void ptx_runtime_begin(const kp_region *regions, size_t count)
{
    for (size_t i = device->memory.count; i-- > 0;) {
        ptx_area *area = &device->memory.items[i];
        ptx_shadow_free(area);
        if (area->kind == PTX_TENSOR)
            ptx_areas_remove(&device->memory, area);
    }
    for (const kp_region *region = regions; region < regions + count; region++) {
        ptx_area area = {(uintptr_t)region->data, region->bytes, region->data, .kind = PTX_TENSOR,
                         .read_only = region->read_only};
        snprintf(area.name, sizeof area.name, "%s", region->name);
        ptx_areas_add(&device->memory, &area);
    }
    ptx_checker_free(&device->checker);
    ptx_streams_reset();
    device->warp_instructions = device->thread_instructions = device->nanoseconds_slept = 0;
    runtime.refusal = (kp_error){0};
}
