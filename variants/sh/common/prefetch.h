/* Batched prefetching, which brings a forward pass up to the bandwidth of writing alone.
 *
 * Each turnaround of the DRAM bus from writing to reading costs time, so reads of directions that
 * are spread among the writes cost far more than their bytes. Directions are therefore prefetched
 * into L2 in a few large batches, and streaming stores keep the output from evicting them. Loads
 * then hit, so low occupancy suffices; and the lower it is, the nearer to address order the output
 * reaches DRAM.
 */
#ifndef VARIANTS_SH_COMMON_PREFETCH_H
#define VARIANTS_SH_COMMON_PREFETCH_H

#include "kernels/sh/sh.h"
#include "variants/sh/common/rows.h"

namespace
{

/* The first quarter of a batch's threads prefetch all of it, each 4 times what it uses. */
constexpr int SH_PREFETCH_FACTOR = 4;
/* The prefetch distance is a batch divided by this. */
constexpr int SH_PREFETCH_DISTANCE_DIVISOR = 16;

/* Called by whole warps, which take 32 * Group directions from `first` on. `batch` is a power of
 * two. */
template <int Group, typename R>
__device__ __forceinline__ void sh_prefetch(const R *dirs, int64_t n, int64_t first, unsigned batch)
{
    constexpr int STEP = KP_PREFETCH_BYTES / sizeof(R);
    constexpr int ELEMENTS = 3 * SH_LANES * Group * SH_PREFETCH_FACTOR;
    const unsigned lane = threadIdx.x % SH_LANES;
    const unsigned in_batch = static_cast<unsigned>(first) & (batch - 1);
    if (in_batch >= batch / SH_PREFETCH_FACTOR)
        return;
    const int64_t start =
        3 * (first + batch / SH_PREFETCH_DISTANCE_DIVISOR + in_batch * (SH_PREFETCH_FACTOR - 1));
#pragma unroll
    for (int base = 0; base < ELEMENTS; base += SH_LANES * STEP) {
        const int offset = base + lane * STEP;
        if (offset < ELEMENTS && start + offset < 3 * n)
            kp_prefetch(dirs + start + offset);
    }
}

/* The directions in a batch: the largest power of two that fits in one of `parts` parts of L2. */
template <typename R>
unsigned sh_prefetch_batch(int parts, const kp_device *device)
{
    unsigned batch = 1024;
    while (2 * batch * static_cast<int64_t>(3 * sizeof(R)) <= device->l2_bytes / parts)
        batch *= 2;
    return batch;
}

/* The shared memory that a block must ask for to leave a multiprocessor about `warps` warps. It is
 * none where more warps do better: within a single batch, and where reads are much of the work. */
template <typename T>
size_t sh_shared_to_limit_occupancy(const kp_sh_forward_args *args, unsigned batch, int warps,
                                    int block, const kp_device *device)
{
    constexpr int64_t RESERVED_BYTES = 1024; /* what CUDA adds to each block */
    constexpr int64_t GRANULARITY = 256;
    const size_t row_bytes =
        (args->with_jacobian ? 4 : 1) * args->degree * args->degree * sizeof(T);
    if (args->n <= batch || row_bytes < 8 * sizeof(kp_compute<T>))
        return 0;
    const int64_t blocks = kp_ceil_div(warps * SH_LANES, block);
    const int64_t share =
        (device->shared_bytes + RESERVED_BYTES) / blocks / GRANULARITY * GRANULARITY;
    return max(share - RESERVED_BYTES, int64_t{0});
}

} // namespace

#endif
