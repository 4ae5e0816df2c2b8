/* The blocks of a ragged output, one for each task. */
#ifndef REFERENCE_GRID_BLOCKS_H
#define REFERENCE_GRID_BLOCKS_H

#include "kernels/grid/grid.h"
#include "kernproof/truth.h"

/* How many exponent triples have a degree of at most l. */
static inline int kp_nc(int l)
{
    return (l + 1) * (l + 2) * (l + 3) / 6;
}

/* Fills the truths of some elements of one task's block; false if memory is short. */
typedef bool (*kp_grid_block_reference)(const kp_grid_args *args, int64_t task,
                                        const int64_t *indices, int64_t count, kp_truth *truths);

/* Calls `reference` once for each task that has wanted elements, from any thread. */
bool kp_grid_each_block(const kp_grid_args *args, const int64_t *offsets,
                        kp_grid_block_reference reference, const int64_t *indices, int64_t count,
                        kp_truth *truths);

#endif
