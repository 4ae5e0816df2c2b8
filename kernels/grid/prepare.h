/* Checks a batch of tasks, and derives what launchers need to know of it. */
#ifndef KERNELS_GRID_PREPARE_H
#define KERNELS_GRID_PREPARE_H

#include "kernels/grid/grid.h"

/* What is wrong, and with which field, by its keyword in a .task file. Both are null if nothing is.
 */
typedef struct {
    const char *field, *cause;
} kp_grid_fault;

/* Fills `frame` if the cell is valid. */
kp_grid_fault kp_grid_read_cell(const kp_grid_cell *cell, bool orthorhombic, kp_grid_frame *frame);

/* Without a frame, it checks only what does not depend on the grid. */
kp_grid_fault kp_grid_check_task(const kp_grid_task *task, const kp_grid_frame *frame);

/* The `prepare` of all four operations. A refusal lasts until the thread's next call. */
const char *kp_grid_prepare(kp_grid_args *args);

/* Their `checksum`. It is the same for all four, so that one `prepare` may serve several. */
uint32_t kp_grid_checksum(const kp_grid_args *args);
/* The same, but it differs if no cell was prepared. */
uint32_t kp_grid_checksum_with_cell(const kp_grid_args *args);

#endif
