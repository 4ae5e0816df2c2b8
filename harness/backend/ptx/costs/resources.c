#include "harness/backend/ptx/costs/resources.h"

#include "harness/support/files.h"
#include "harness/support/memory.h"
#include "harness/support/process.h"
#include "harness/support/toolkit.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WARPS = 64,
    MOST_BLOCKS = 32,
    REGISTERS_A_LANE = 2048,
    REGISTER_STEP = 8,
    SHARED_BYTES = 228 << 10,
};

/* The sum of the numbers that stand before `unit`, as in "12 bytes spill stores". */
static uint32_t sum_of(const char *report, const char *unit)
{
    uint32_t sum = 0;
    for (const char *found = report; (found = strstr(found, unit)); found++) {
        const char *digits = found;
        while (digits > report && isdigit((unsigned char)digits[-1]))
            digits--;
        sum += digits < found ? (uint32_t)strtoul(digits, NULL, 10) : 0;
    }
    return sum;
}

static ptx_resources assemble(const ptx_program *program)
{
    const ptx_module *module = program->module;
    const char *nvcc = kp_nvcc_path();
    const char *target = strstr(module->text, ".target ");
    target = target ? target + strlen(".target ") : "";
    kp_strings command = {0};
    kp_strings_take(&command, kp_format("%.*sptxas", (int)(kp_base_name(nvcc) - nvcc), nvcc));
    kp_strings_split(&command, module->ptxas_options ? module->ptxas_options : "", " ");
    kp_strings_take(&command, kp_format("-arch=%.*s", (int)strcspn(target, ", \t\r\n"), target));
    kp_strings_take(&command, kp_format("--entry=%.*s", (int)program->kernel->name.length,
                                        program->kernel->name.text));
    kp_strings_split(&command, "-v -o /dev/null -", " ");
    kp_process ptxas = kp_process_run((const char *const *)command.items, module->text);
    const ptx_resources found = {
        ptxas.started && ptxas.status == 0, sum_of(ptxas.messages, " registers,"),
        sum_of(ptxas.messages, " bytes spill stores"), sum_of(ptxas.messages, " bytes smem")};
    kp_process_free(&ptxas);
    kp_strings_free(&command);
    return found;
}

ptx_resources ptx_resources_of(const ptx_program *program)
{
    static struct {
        const ptx_program *program;
        ptx_resources resources;
    } * assembled;
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (assembled[i].program == program)
            return assembled[i].resources;
    assembled = kp_grow(assembled, count, sizeof *assembled);
    assembled[count].program = program;
    return assembled[count++].resources = assemble(program);
}

double ptx_occupancy(ptx_resources resources, uint32_t threads, uint32_t dynamic_shared)
{
    const double warps = ceil((double)threads / PTX_LANES);
    const double registers = REGISTER_STEP * ceil((double)resources.registers / REGISTER_STEP);
    const double shared = (double)resources.shared_bytes + dynamic_shared + PTX_RESERVED_SHARED;
    const double blocks = fmin(fmin(MOST_WARPS, REGISTERS_A_LANE / registers) / warps,
                               fmin(MOST_BLOCKS, SHARED_BYTES / shared));
    return floor(blocks) * warps / MOST_WARPS;
}
