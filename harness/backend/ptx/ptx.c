/* The back end that interprets the PTX of .cu files as nvcc builds them, and finds their hazards.
 * Its memory is the host's, as emu's is. See docs/ptx.md. */
#include "harness/backend/ptx/runtime/runtime.h"
#include "harness/backend/ptx/runtime/streams.h"
#include "harness/support/host.h"
#include "harness/support/toolkit.h"

#include <dlfcn.h>
#include <stdlib.h>

/* A variant's launches on one case must fit into its timeout several times over. */
static const double WARP_INSTRUCTIONS_A_SECOND = 250e3;
/* Shadow memory takes up to 64 bytes for each one that is written. */
static const size_t CAPACITY = (size_t)1 << 30;
static const char BUILT_IN_VARIANTS[] = "lib/kernproof/ptx_variants.so";

static ptx_runtime *runtime;
static const kp_variant *running;

static bool attach(void *library)
{
    const ptx_host **host = library ? dlsym(library, PTX_HOST_SYMBOL) : NULL;
    if (host)
        *host = &runtime->host;
    return host != NULL;
}

/* The program's own objects, linked to the stand-in: under the prefix, or in the build tree. */
static void *open_built_in_variants(void)
{
    char *folder = realpath(kp_host.prefix ? kp_host.prefix : "/proc/self/exe", NULL);
    if (folder && !kp_host.prefix)
        *strrchr(folder, '/') = '\0';
    void *library = NULL;
    for (int up = 0; folder && !library && up < 2; up++) {
        char *path = kp_format("%s/%s%s", folder, up ? "../" : "", BUILT_IN_VARIANTS);
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        free(path);
    }
    free(folder);
    return library;
}

static const kp_variant *adopt_built_in(const kp_variant *build, const char **refusal)
{
    static void *library;
    if (!library)
        library = open_built_in_variants();
    const kp_plugin_entry *entry = attach(library) ? dlsym(library, "kp_plugin_entry_point") : NULL;
    for (const void *const *item = entry ? entry->begin : NULL; entry && item != entry->end;
         item++) {
        const kp_variant *twin = *item;
        if (twin->kind == KP_KIND_CUDA_VARIANT && strcmp(twin->op, build->op) == 0 &&
            strcmp(twin->name, build->name) == 0)
            return twin;
    }
    *refusal = "this kernproof has no PTX of its own variants: use --backend emu";
    return build;
}

static const kp_variant *adopt(const kp_impl *impl, const char **refusal)
{
    if (impl->origin == &kp_plugin_entry_point)
        return adopt_built_in(&impl->about, refusal);
    Dl_info plugin;
    if (dladdr(impl->origin, &plugin) && attach(dlopen(plugin.dli_fname, RTLD_NOW | RTLD_NOLOAD)))
        return &impl->builds[KP_CUDA_BUILD];
    *refusal = "ptx needs its .cu source, to link it to a stand-in for the CUDA runtime";
    return &impl->about;
}

static void set_timeout(double seconds)
{
    runtime->device.instruction_limit = (uint64_t)(seconds * WARP_INSTRUCTIONS_A_SECOND);
}

static void set_order(kp_order order, uint64_t seed)
{
    runtime->device.schedule = (kp_schedule){order, seed, 0};
}

static void watch(const kp_variant *variant, const kp_region *regions, size_t count)
{
    running = variant;
    ptx_runtime_begin(regions, count);
}

static void report(kp_hazard_report *found)
{
    const ptx_findings *findings = &runtime->device.checker.findings;
    for (int kind = 0; kind < PTX_FINDING_KINDS; kind++)
        for (size_t i = 0; i < findings->of[kind].count; i++)
            kp_strings_add(kind == PTX_NOTE         ? &found->notes
                           : kind == PTX_CANNOT_RUN ? &found->obstacles
                                                    : &found->hazards,
                           findings->of[kind].items[i]);
    for (size_t i = 0; i < runtime->device.checker.launch_count; i++)
        found->approximate |= runtime->device.checker.launches[i].program->approximates;
    if (runtime->refusal.code)
        kp_strings_take(&found->notes,
                        kp_format("a launch is refused: %s", runtime->refusal.message));
}

static void start_counting(void)
{
    runtime->meter.on = true;
}

static cJSON *finish_counting(void)
{
    return ptx_meter_finish(&runtime->meter);
}

static const char *explain(kp_status status)
{
    static kp_error explanation;
    if (running && !running->synchronises && !ptx_streams_are_joined())
        return KP_OTHER_STREAM;
    kp_set_error(&explanation, KP_EXIT_FAILED, "illegal launch: %s", runtime->refusal.message);
    return status > 0 && runtime->refusal.code ? explanation.message : NULL;
}

static const kp_backend *open_ptx(int device, cJSON *environment, bool *absent, kp_error *error)
{
    static const kp_interpreter interpreter = {adopt,  set_timeout,    watch,
                                               report, start_counting, finish_counting};
    static kp_backend backend;
    backend = *kp_emu_backend.open(device, NULL, absent, error);
    backend.id = KP_PTX;
    backend.device.sm = KP_PTX_SM;
    backend.context.device = &backend.device;
    backend.context.stream = ptx_harness_stream();
    backend.context.emulator = NULL;
    backend.capacity = backend.capacity < CAPACITY ? backend.capacity : CAPACITY;
    backend.interpreter = &interpreter;
    backend.set_order = set_order;
    backend.explain = explain;
    runtime = ptx_runtime_open(&backend.device, backend.capacity);
    runtime->device.instruction_limit = UINT64_MAX;
    if (!environment)
        return &backend;
    cJSON_AddNumberToObject(environment, "sm", KP_PTX_SM);
    const kp_brief nvcc = kp_nvcc_version();
    if (*nvcc.text)
        cJSON_AddStringToObject(environment, "nvcc", nvcc.text);
    return &backend;
}

const kp_backend_type kp_ptx_backend = {.build = KP_CUDA_BUILD, .open = open_ptx};
