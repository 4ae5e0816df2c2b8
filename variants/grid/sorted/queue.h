/* How integrate hands out the sorted tasks. A block takes runs of nearby tasks from the grid's
 * queue, and its warps take those one by one. Runs shrink toward the end, where the small tasks
 * are, so that all blocks end together. */
#ifndef VARIANTS_GRID_SORTED_QUEUE_H
#define VARIANTS_GRID_SORTED_QUEUE_H

#include "kernproof/device/async_copy.h"
#include "variants/grid/sorted/sort.h"

namespace
{

constexpr int SHORTEST_RUN = 4, LONGEST_RUN = 128;
constexpr int RUNS_LEFT = 4; /* a run is short enough to leave each block so many more */

struct task_queue {
    unsigned long long *run; /* the block's: its end in the high word, and its next task */
    unsigned *next;
    int count;
    float share; /* of the remaining tasks, that a run may take */

    /* One warp finds the run just used up, and replaces it. Meanwhile others take single tasks. */
    __device__ unsigned take_in_lane() const
    {
        const auto [t, end] = kp_bit_cast<uint2>(atomicAdd(run, 1ULL));
        if (t < end)
            return t;
        const int fair =
            static_cast<int>(share * static_cast<float>(count - static_cast<int>(end)));
        const unsigned length = t == end ? max(min(fair, LONGEST_RUN), SHORTEST_RUN) : 1;
        const unsigned first = atomicAdd(next, length);
        if (t == end)
            atomicExch(run, kp_bit_cast<unsigned long long>(uint2{first + 1, first + length}));
        return first;
    }

    /* The warp's next task, which may be past the last. */
    __device__ int take() const
    {
        const unsigned t = kp_lane() == 0 ? take_in_lane() : 0;
        __syncwarp();
        return kp_warp_max(static_cast<int>(t));
    }
};

/* Starts to copy the warp's next task, if there is one. */
__device__ __forceinline__ bool fetch_task(const task_queue &queue, const sorted_batch &s,
                                           sorted_task &to)
{
    const int t = queue.take();
    const int part = kp_lane() % MOVING_LANES;
    kp_copy_async(reinterpret_cast<uint4 *>(&to) + part,
                  reinterpret_cast<const uint4 *>(s.sorted + t) + part,
                  t < queue.count && kp_lane() < MOVING_LANES);
    kp_commit_copies();
    return t < queue.count;
}

} // namespace

#endif
