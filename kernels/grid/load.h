/* Fills an operation's inputs from a .task file, `copies` times over. */
#ifndef KERNELS_GRID_LOAD_H
#define KERNELS_GRID_LOAD_H

#include "kernels/grid/grid.h"
#include "kernproof/operation.h"

/* Every operation's table of tensors begins with these two, and then the cell or cxyz_offsets. */
enum { KP_GRID_TASKS, KP_GRID_OFFSETS, KP_GRID_LAYOUT };

/* Which further inputs the file fills, by their positions; 0 where the operation has none. */
typedef struct {
    bool has_cell;
    int pab, grid;
} kp_grid_inputs;

const char *kp_grid_load(kp_grid_args *args, int tensor, kp_loader *loader, kp_grid_inputs inputs);

#endif
