/* Reads the .task files of CP2K's grid library, version 10. */
#ifndef KERNELS_GRID_TASK_FILE_H
#define KERNELS_GRID_TASK_FILE_H

#include "kernels/grid/grid.h"

typedef struct {
    int64_t index;
    double value;
    int64_t line;
} kp_grid_entry;

/* A file's inputs. Its expected hab, forces and virial are checked for form, and not kept. */
typedef struct {
    int32_t orthorhombic, func;
    kp_grid_task task;
    kp_grid_cell cell;
    kp_grid_frame frame;
    double *pab;         /* the task's own block, [nc(lb_max), nc(la_max)] */
    kp_grid_entry *grid; /* the points that are listed, by rising index */
    int64_t grid_count;
    char message[256]; /* the line and the cause, if the file is refused */
} kp_grid_file;

/* `text` has a zero byte after its `length`. Free the file whether this succeeds or not. Memory
 * stays in proportion to the length, whatever sizes the text claims. */
bool kp_grid_file_read(kp_grid_file *file, const char *text, size_t length);
void kp_grid_file_free(kp_grid_file *file);

#endif
