#include "reference/grid/blocks.h"

/* The last task whose block begins at or before the index. No block is empty. */
static int64_t task_of(const int64_t *offsets, int64_t tasks, int64_t index)
{
    int64_t low = 0;
    for (int64_t high = tasks; high - low > 1;) {
        const int64_t middle = low + (high - low) / 2;
        *(offsets[middle] <= index ? &low : &high) = middle;
    }
    return low;
}

bool kp_grid_each_block(const kp_grid_args *args, const int64_t *offsets,
                        kp_grid_block_reference reference, const int64_t *indices, int64_t count,
                        kp_truth *truths)
{
    bool ok = true;
#pragma omp parallel for schedule(dynamic, 4) reduction(&& : ok)
    for (int64_t first = 0; first < count; first++) {
        const int64_t t = task_of(offsets, args->n, indices[first]);
        if (first > 0 && indices[first - 1] >= offsets[t])
            continue;
        int64_t end = first;
        while (end < count && indices[end] < offsets[t + 1])
            end++;
        ok = reference(args, t, indices + first, end - first, truths + first) && ok;
    }
    return ok;
}
