/* Runs PTX text on the interpreter, with neither nvcc nor a plugin. */
#ifndef TESTS_PTX_SUPPORT_H
#define TESTS_PTX_SUPPORT_H

#include "harness/backend/ptx/costs/runs.h"
#include "harness/backend/ptx/runtime/modules.h"
#include "harness/support/memory.h"

#include <stdlib.h>

/* Launches the kernel in a row of blocks. Each parameter that it has, up to `count`, is one of the
 * pointers. The findings are then in the device. */
static inline bool run_kernel(ptx_device *device, const ptx_module *module,
                              const ptx_function *kernel, uint32_t blocks, uint32_t threads,
                              void *const *pointers, size_t count, kp_error *error)
{
    ptx_program program;
    const bool ok = ptx_decode(&program, module, kernel, error);
    if (ok) {
        ptx_launch launch = {
            device, &program, {blocks, 1, 1}, {threads, 1, 1}, .cluster = {1, 1, 1}};
        launch.tallies = kp_alloc(program.code_count, sizeof *launch.tallies);
        ptx_find_runs(&program, launch.tallies);
        const size_t bytes = count * sizeof *pointers;
        memset(program.params, 0, program.param_bytes);
        memcpy(program.params, pointers, bytes < program.param_bytes ? bytes : program.param_bytes);
        ptx_checker_begin_launch(
            &device->checker,
            (ptx_launch_record){&program, launch.grid, launch.block, .sequence = 1},
            &(ptx_stream_clock){0});
        ptx_run_launch(&launch);
        free(launch.tallies);
    }
    ptx_program_free(&program);
    return ok;
}

/* Fails with the first finding that is no note. */
static inline bool found_nothing(const ptx_device *device, kp_error *error)
{
    const kp_strings *found = device->checker.findings.of;
    for (int kind = 0; kind < PTX_NOTE; kind++)
        if (found[kind].count)
            return kp_fail(error, KP_EXIT_FAILED, "%s", found[kind].items[0]);
    return true;
}

static inline ptx_device new_device(void)
{
    return (ptx_device){.multiprocessors = 1, .instruction_limit = UINT64_MAX};
}

static inline void free_device(ptx_device *device)
{
    for (size_t i = 0; i < device->memory.count; i++)
        if (device->memory.items[i].kind == PTX_ALLOCATION)
            free(device->memory.items[i].data);
    ptx_areas_free(&device->memory);
    ptx_checker_free(&device->checker);
}

#endif
