#include "harness/backend/ptx/costs/meter.h"

#include "harness/backend/ptx/costs/resources.h"
#include "harness/backend/ptx/costs/runs.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"
#include "harness/support/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A line is recorded if it has this share of any count. */
static const double NOTABLE_SHARE = 0.01;

struct ptx_metered_kernel {
    const ptx_program *program;
    ptx_tally *tallies;
    uint32_t launches;
    uint32_t threads, dynamic_shared; /* the most of any launch */
    uint64_t working_warps;           /* likewise */
    uint64_t warps, instructions, idle_instructions;
};

typedef struct {
    const char *path;
    size_t file_rank; /* the position of its file's first line */
    uint32_t number;
    uint64_t of[KP_COUNT_KINDS];
} source_line;

typedef struct {
    source_line *items;
    size_t count;
    uint64_t totals[KP_COUNT_KINDS];
} source_lines;

static bool spells(const ptx_instruction *in, const char *word)
{
    return in->spelling.length &&
           memmem(in->spelling.text, in->spelling.length, word, strlen(word));
}

static bool is_among(const ptx_instruction *in, const char *opcodes)
{
    return in->opcode && strstr(opcodes, kp_brief_format(" %s ", in->opcode).text);
}

static ptx_metered_kernel *find_kernel(ptx_meter *meter, const ptx_program *program)
{
    size_t at = 0;
    while (at < meter->count && meter->kernels[at].program != program)
        at++;
    if (at == meter->count) {
        ptx_tally *tallies = kp_alloc(program->code_count, sizeof *tallies);
        for (size_t i = 0; i < program->code_count; i++) {
            const ptx_instruction *in = &program->code[i];
            tallies[i].in_bulk = spells(in, ".bulk");
            tallies[i].is_free =
                !tallies[i].in_bulk && (spells(in, "mbarrier") || spells(in, ".param"));
        }
        ptx_find_runs(program, tallies);
        meter->kernels = kp_grow(meter->kernels, meter->count, sizeof *meter->kernels);
        meter->kernels[meter->count++] = (ptx_metered_kernel){program, .tallies = tallies};
    }
    return &meter->kernels[at];
}

void ptx_meter_run(ptx_meter *meter, ptx_launch launch)
{
    if (!meter->on) {
        ptx_run_launch(&launch);
        return;
    }
    ptx_metered_kernel *kernel = find_kernel(meter, launch.program);
    ptx_warp_tally warps = {0};
    launch.tallies = kernel->tallies;
    launch.warps = &warps;
    ptx_run_launch(&launch);
    kernel->launches++;
    kernel->warps += warps.working + warps.idle;
    kernel->idle_instructions += warps.idle_instructions;
    if (warps.working > kernel->working_warps)
        kernel->working_warps = warps.working;
    if (ptx_volume(launch.block) > kernel->threads)
        kernel->threads = (uint32_t)ptx_volume(launch.block);
    if (launch.dynamic_shared > kernel->dynamic_shared)
        kernel->dynamic_shared = launch.dynamic_shared;
}

/* Lines. */

static source_line line_of(const ptx_instruction *in)
{
    return in->place.file ? (source_line){in->place.file->path, .number = in->place.line}
                          : (source_line){"PTX", .number = in->line};
}

static cJSON *line_name(const source_line *line)
{
    char *file = kp_printable_copy(kp_base_name(line->path));
    char *text = kp_format("%s:%u", file, line->number);
    cJSON *name = cJSON_CreateString(text);
    free(text);
    free(file);
    return name;
}

static source_line *find_line(source_lines *lines, source_line wanted)
{
    wanted.file_rank = lines->count;
    for (size_t i = lines->count; i-- > 0;) {
        source_line *line = &lines->items[i];
        if (line->path != wanted.path && strcmp(line->path, wanted.path) != 0)
            continue;
        if (line->number == wanted.number)
            return line;
        wanted.file_rank = line->file_rank;
    }
    lines->items = kp_grow(lines->items, lines->count, sizeof wanted);
    lines->items[lines->count] = wanted;
    return &lines->items[lines->count++];
}

static void add_lines(source_lines *lines, ptx_metered_kernel *kernel)
{
    for (size_t i = 0; i < kernel->program->code_count; i++) {
        const ptx_instruction *in = &kernel->program->code[i];
        uint64_t *counts = kernel->tallies[i].of;
        if (in->hidden || !counts[KP_INSTRUCTIONS])
            continue;
        if (spells(in, ".f64") && !is_among(in, " ld ldu st mov selp atom red "))
            counts[KP_FP64_INSTRUCTIONS] = counts[KP_INSTRUCTIONS];
        /* A division of any type starts from the special-function unit's reciprocal. */
        if (is_among(in, " div rem rcp sqrt rsqrt ex2 lg2 sin cos tanh "))
            counts[KP_SPECIAL_INSTRUCTIONS] = counts[KP_INSTRUCTIONS];
        source_line *line = find_line(lines, line_of(in));
        for (kp_count count = 0; count < KP_COUNT_KINDS; count++) {
            line->of[count] += counts[count];
            lines->totals[count] += counts[count];
        }
        kernel->instructions += counts[KP_INSTRUCTIONS];
    }
}

static int in_source_order(const void *a, const void *b)
{
    const source_line *x = a;
    const source_line *y = b;
    if (x->file_rank != y->file_rank)
        return x->file_rank < y->file_rank ? -1 : 1;
    return (x->number > y->number) - (x->number < y->number);
}

static cJSON *lines_json(source_lines *lines)
{
    cJSON *array = cJSON_CreateArray();
    if (lines->count)
        qsort(lines->items, lines->count, sizeof *lines->items, in_source_order);
    for (size_t i = 0; i < lines->count; i++) {
        const source_line *line = &lines->items[i];
        bool notable = false;
        for (kp_count count = 0; count < KP_COUNT_KINDS; count++)
            notable |= (double)line->of[count] > NOTABLE_SHARE * (double)lines->totals[count];
        if (!notable)
            continue;
        cJSON *item = cJSON_CreateObject();
        cJSON_AddItemToArray(array, item);
        kp_json_set(item, "at", line_name(line));
        for (kp_count count = 0; count < KP_COUNT_KINDS; count++)
            if (line->of[count])
                cJSON_AddNumberToObject(item, kp_count_kinds[count].key, (double)line->of[count]);
    }
    return array;
}

/* Kernels. */

static cJSON *kernel_json(const ptx_metered_kernel *kernel)
{
    const ptx_program *program = kernel->program;
    size_t first = 0;
    while (first + 1 < program->code_count && !program->code[first].place.file)
        first++;
    const source_line line = line_of(&program->code[program->code[first].place.file ? first : 0]);
    cJSON *json = cJSON_CreateObject();
    kp_json_set(json, "at", line_name(&line));
    cJSON_AddNumberToObject(json, "launches", kernel->launches);
    cJSON_AddNumberToObject(json, "threads", kernel->threads);
    cJSON_AddNumberToObject(json, "warps", (double)kernel->warps);
    cJSON_AddNumberToObject(json, "working_warps", (double)kernel->working_warps);
    cJSON_AddNumberToObject(json, "instructions", (double)kernel->instructions);
    cJSON_AddNumberToObject(json, "idle_instructions", (double)kernel->idle_instructions);
    const ptx_resources resources = ptx_resources_of(program);
    if (!resources.known)
        return json;
    cJSON_AddNumberToObject(json, "registers", resources.registers);
    cJSON_AddNumberToObject(json, "spill_bytes", resources.spill_bytes);
    cJSON_AddNumberToObject(json, "shared_bytes", resources.shared_bytes + kernel->dynamic_shared);
    cJSON_AddNumberToObject(json, "occupancy",
                            ptx_occupancy(resources, kernel->threads, kernel->dynamic_shared));
    return json;
}

/* A row has resources only if each of its kernels has. */
static void add_resources(cJSON *costs, const cJSON *kernels)
{
    double registers = 0;
    double spilled = 0;
    double shared = 0;
    const cJSON *busiest = kernels->child;
    for (const cJSON *kernel = kernels->child; kernel; kernel = kernel->next) {
        registers = fmax(registers, kp_json_number(kernel, "registers"));
        spilled += kp_json_number(kernel, "spill_bytes");
        shared = fmax(shared, kp_json_number(kernel, "shared_bytes"));
        if (kp_json_number(kernel, "instructions") > kp_json_number(busiest, "instructions"))
            busiest = kernel;
    }
    if (!busiest || isnan(spilled))
        return;
    cJSON_AddNumberToObject(costs, "registers", registers);
    cJSON_AddNumberToObject(costs, "spill_bytes", spilled);
    cJSON_AddNumberToObject(costs, "shared_bytes", shared);
    cJSON_AddNumberToObject(costs, "occupancy", kp_json_number(busiest, "occupancy"));
}

cJSON *ptx_meter_finish(ptx_meter *meter)
{
    source_lines lines = {0};
    cJSON *kernels = kp_allocated(cJSON_CreateArray());
    for (size_t i = 0; i < meter->count; i++) {
        add_lines(&lines, &meter->kernels[i]);
        cJSON_AddItemToArray(kernels, kernel_json(&meter->kernels[i]));
        free(meter->kernels[i].tallies);
    }
    cJSON *costs = cJSON_CreateObject();
    for (kp_count count = 0; count < KP_COUNT_KINDS; count++)
        cJSON_AddNumberToObject(costs, kp_count_kinds[count].key, (double)lines.totals[count]);
    add_resources(costs, kernels);
    kp_json_set(costs, "kernels", kernels);
    kp_json_set(costs, "lines", lines_json(&lines));
    free(lines.items);
    free(meter->kernels);
    *meter = (ptx_meter){0};
    return costs;
}
