/* Generated cells and tasks, and the copies of a file's task. */
#ifndef KERNELS_GRID_WORKLOADS_H
#define KERNELS_GRID_WORKLOADS_H

#include "kernels/grid/grid.h"

kp_grid_cell kp_grid_generate_cell(const kp_grid_args *args);
kp_grid_task kp_grid_generate_task(const kp_grid_args *args, int64_t index, uint64_t seed);

/* Where a generated task's pair block begins, or with `polynomial` its cxyz. */
int64_t kp_grid_generate_offset(const kp_grid_args *args, int64_t index, bool polynomial);

/* The task, moved by a random whole number of steps along each axis on which it may move. */
kp_grid_task kp_grid_move_task(const kp_grid_task *task, const kp_grid_frame *frame, uint64_t seed);

#endif
