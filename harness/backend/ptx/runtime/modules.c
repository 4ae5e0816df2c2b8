#include "harness/backend/ptx/runtime/modules.h"

#include "harness/backend/ptx/runtime/fatbin.h"
#include "harness/support/memory.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct loaded {
    const void *fatbin;
    ptx_module module;
    ptx_program *programs; /* by function; `code` is null until it is decoded */
    kp_error error;
    struct loaded *next;
} loaded;

static loaded *modules;

void ptx_add_variables(ptx_device *device, const ptx_module *module)
{
    for (size_t i = 0; i < module->variable_count; i++) {
        const ptx_variable *variable = &module->variables[i];
        ptx_area area = {(uintptr_t)variable->data, variable->size, variable->data,
                         .kind = PTX_VARIABLE, .read_only = variable->space == PTX_CONST};
        snprintf(area.name, sizeof area.name, "%.*s", PTX_SPELL(ptx_source_name(variable->name)));
        if (variable->data)
            ptx_areas_add(&device->memory, &area);
    }
}

static void *cannot_read(ptx_device *device, const char *why)
{
    ptx_add_finding(&device->checker.findings, PTX_CANNOT_RUN, "ptx cannot read it: %s", why);
    return NULL;
}

static loaded *load_module(ptx_device *device, const void *fatbin, int sm)
{
    loaded *found = modules;
    while (found && found->fatbin != fatbin)
        found = found->next;
    if (!found) {
        found = kp_alloc(1, sizeof *found);
        *found = (loaded){fatbin, .next = modules};
        modules = found;
        char *options = NULL;
        char *text = ptx_from_fatbin(fatbin, sm, &options);
        if (!text)
            kp_set_error(&found->error, KP_EXIT_USAGE,
                         "it was built without PTX, as with -rdc or a -real architecture");
        else if (ptx_module_read(&found->module, text, &found->error))
            ptx_add_variables(device, &found->module);
        found->module.ptxas_options = options;
        found->programs = kp_alloc(found->module.function_count, sizeof *found->programs);
    }
    return found->error.code ? cannot_read(device, found->error.message) : found;
}

const ptx_program *ptx_load_kernel(ptx_device *device, ptx_symbol kernel, int sm)
{
    loaded *from = load_module(device, kernel.fatbin, sm);
    if (!from)
        return NULL;
    const ptx_function *function =
        ptx_find_function(&from->module, (ptx_name){kernel.name, strlen(kernel.name)});
    if (!function)
        return cannot_read(device, "its PTX lacks the kernel");
    ptx_program *program = &from->programs[function - from->module.functions];
    kp_error error;
    if (program->code || ptx_decode(program, &from->module, function, &error))
        return program;
    ptx_program_free(program);
    return cannot_read(device, error.message);
}

const ptx_variable *ptx_load_variable(ptx_device *device, ptx_symbol variable, int sm)
{
    const loaded *from = load_module(device, variable.fatbin, sm);
    return from ? ptx_find_variable(&from->module, (ptx_name){variable.name, strlen(variable.name)})
                : NULL;
}
