/* Sizes and positions in pair blocks and polynomials, for the host and for kernels. */
#ifndef KERNELS_GRID_SIZES_H
#define KERNELS_GRID_SIZES_H

#include "kernels/grid/grid.h"

#ifdef __CUDACC__
#define KP_GRID_FUNCTION __host__ __device__ static inline
#else
#define KP_GRID_FUNCTION static inline
#endif

/* nc(l): how many exponent triples have a degree of at most l, for l from -1. */
KP_GRID_FUNCTION int kp_grid_triples(int degree)
{
    return (int)((unsigned)((degree + 1) * (degree + 2) * (degree + 3)) / 6U);
}

/* Triples are sorted by rising degree, then falling x, then falling y. */
KP_GRID_FUNCTION int kp_grid_position(int x, int y, int z)
{
    return kp_grid_triples(x + y + z - 1) + (int)((unsigned)((y + z) * (y + z + 1)) / 2U) + z;
}

KP_GRID_FUNCTION int kp_grid_pairs(const kp_grid_task *task)
{
    return kp_grid_triples((int)task->la_max) * kp_grid_triples((int)task->lb_max);
}

/* The degree of a task's polynomial: the gradients of func 200 add two, and so does the virial. */
KP_GRID_FUNCTION int kp_grid_degree(const kp_grid_args *args, const kp_grid_task *task)
{
    return (int)(task->la_max + task->lb_max) + (args->func == KP_GRID_TAU ? 2 : 0) +
           (args->with_forces ? 2 : 0);
}

KP_GRID_FUNCTION int64_t kp_grid_size(const kp_grid_frame *frame)
{
    return (int64_t)frame->points[0] * frame->points[1] * frame->points[2];
}

/* The parameter `points` of a cell. By it, picks tell a coarse grid from a fine one. */
KP_GRID_FUNCTION int32_t kp_grid_side(const kp_grid_frame *frame)
{
    return frame->points[0] < KP_GRID_MAX_SIDE ? frame->points[0] : KP_GRID_MAX_SIDE;
}

#endif
