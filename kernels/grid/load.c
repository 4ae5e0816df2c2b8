#include "kernels/grid/load.h"

#include "kernels/grid/sizes.h"
#include "kernels/grid/task_file.h"
#include "kernels/grid/workloads.h"

#include <stdio.h>
#include <string.h>

/* One small file and one parameter must not be able to fill the machine's memory. */
static const int64_t MAX_COPIED_BYTES = INT64_C(4) << 30;

/* The first copy is the file's own task. */
static bool fill_tasks(const kp_grid_file *file, int64_t copies, kp_loader *loader)
{
    kp_grid_task *tasks =
        loader->tensor(loader, KP_GRID_TASKS, copies * (int64_t)(sizeof *tasks / sizeof(double)));
    for (int64_t t = 0; tasks && t < copies; t++)
        tasks[t] = t ? kp_grid_move_task(&file->task, &file->frame, kp_random_bits(loader->seed, t))
                     : file->task;
    return tasks != NULL;
}

static bool fill_offsets(int tensor, int64_t copies, int size, kp_loader *loader)
{
    int64_t *offsets = loader->tensor(loader, tensor, copies + 1);
    for (int64_t t = 0; offsets && t <= copies; t++)
        offsets[t] = t * size;
    return offsets != NULL;
}

static bool fill_cell(const kp_grid_file *file, kp_loader *loader)
{
    kp_grid_cell *cell = loader->tensor(loader, KP_GRID_LAYOUT, sizeof *cell / sizeof(double));
    if (cell)
        *cell = file->cell;
    return cell != NULL;
}

static bool fill_pab(const kp_grid_file *file, int tensor, int64_t copies, kp_loader *loader)
{
    const int pairs = kp_grid_pairs(&file->task);
    double *pab = loader->tensor(loader, tensor, copies * pairs);
    for (int64_t i = 0; pab && i < copies * pairs; i++)
        pab[i] = i < pairs ? file->pab[i] : kp_uniform(~loader->seed, i, -1, 1);
    return pab != NULL;
}

static bool fill_grid(const kp_grid_file *file, int tensor, kp_loader *loader)
{
    double *grid = loader->tensor(loader, tensor, kp_grid_size(&file->frame));
    if (!grid)
        return false;
    memset(grid, 0, (size_t)kp_grid_size(&file->frame) * sizeof *grid);
    for (int64_t i = 0; i < file->grid_count; i++)
        grid[file->grid[i].index] = file->grid[i].value;
    return true;
}

static const char *fill(kp_grid_args *args, const kp_grid_file *file, kp_loader *loader,
                        kp_grid_inputs inputs)
{
    const int64_t copies = args->copies;
    const int pairs = kp_grid_pairs(&file->task);
    args->func = file->func;
    const int coefficients = kp_grid_triples(kp_grid_degree(args, &file->task));
    const size_t bytes = sizeof file->task + 2 * sizeof *args->offsets +
                         (size_t)(pairs + coefficients) * sizeof(double);
    const int64_t most = MAX_COPIED_BYTES / (int64_t)bytes;
    if (copies > most) {
        snprintf(loader->message, sizeof loader->message,
                 "so many copies would take over 4 GiB: set copies to at most %lld",
                 (long long)most);
        return loader->message;
    }
    args->n = copies;
    args->orthorhombic = file->orthorhombic;
    args->points = kp_grid_side(&file->frame);
    args->from_file = true;
    const bool filled =
        fill_tasks(file, copies, loader) && fill_offsets(KP_GRID_OFFSETS, copies, pairs, loader) &&
        (inputs.has_cell ? fill_cell(file, loader)
                         : fill_offsets(KP_GRID_LAYOUT, copies, coefficients, loader)) &&
        (!inputs.pab || fill_pab(file, inputs.pab, copies, loader)) &&
        (!inputs.grid || fill_grid(file, inputs.grid, loader));
    return filled ? NULL : "out of memory";
}

const char *kp_grid_load(kp_grid_args *args, int tensor, kp_loader *loader, kp_grid_inputs inputs)
{
    if (tensor != KP_GRID_TASKS)
        return "this input takes a .npy file; a .task file goes to --in tasks=FILE";
    kp_grid_file file;
    const char *refusal = loader->message;
    if (kp_grid_file_read(&file, loader->text, loader->length))
        refusal = fill(args, &file, loader, inputs);
    else
        snprintf(loader->message, sizeof loader->message, "%s", file.message);
    kp_grid_file_free(&file);
    return refusal;
}
