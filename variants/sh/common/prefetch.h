/* What brings a forward pass, which mostly writes, up to the bandwidth of writing alone.
 *
 * DRAM loses time whenever it turns from writing to reading, so a steady trickle of directions
 * costs far more than its bytes. They are therefore fetched into L2 in a few large bursts, and
 * streaming stores keep the output from evicting them. Loads then hit, so few warps suffice; and
 * the fewer there are, the nearer to address order the output reaches DRAM.
 */
#ifndef VARIANTS_SH_COMMON_PREFETCH_H
#define VARIANTS_SH_COMMON_PREFETCH_H

#include "kernels/sh/sh.h"
#include "variants/sh/common/rows.h"

namespace
{

/* The first 1 / SH_HASTE of a burst's threads fetch all of it, 1 / SH_LEAD of a burst ahead. */
constexpr int SH_HASTE = 4;
constexpr int SH_LEAD = 16;

/* Called by whole warps, which take 32 * Group directions from `first` on. `burst` is a power of
 * two. */
template <int Group, typename R>
__device__ __forceinline__ void sh_fetch_ahead(const R *dirs, int64_t n, int64_t first,
                                               unsigned burst)
{
    constexpr int STEP = KP_PREFETCH_BYTES / sizeof(R);
    constexpr int ELEMENTS = 3 * SH_LANES * Group * SH_HASTE;
    const unsigned lane = threadIdx.x % SH_LANES;
    const unsigned place = static_cast<unsigned>(first) & (burst - 1);
    if (place >= burst / SH_HASTE)
        return;
    const int64_t start = 3 * (first + burst / SH_LEAD + place * (SH_HASTE - 1));
#pragma unroll
    for (int base = 0; base < ELEMENTS; base += SH_LANES * STEP) {
        const int offset = base + lane * STEP;
        if (offset < ELEMENTS && start + offset < 3 * n)
            kp_prefetch(dirs + start + offset);
    }
}

/* The directions in a burst: the largest power of two that fits in one of `parts` parts of L2. */
template <typename R>
unsigned sh_burst(int parts, const kp_device *device)
{
    unsigned burst = 1024;
    while (2 * burst * static_cast<int64_t>(3 * sizeof(R)) <= device->l2_bytes / parts)
        burst *= 2;
    return burst;
}

/* The shared memory that a block must ask for to leave a multiprocessor about `warps` warps. It is
 * none where more warps do better: within a single burst, and where reads are much of the work. */
template <typename T>
size_t sh_ballast(const kp_sh_forward_args *args, unsigned burst, int warps, int block,
                  const kp_device *device)
{
    constexpr int64_t SYSTEM_BYTES = 1024; /* what CUDA adds to each block */
    constexpr int64_t GRAIN = 256;
    const size_t row_bytes =
        (args->with_jacobian ? 4 : 1) * args->degree * args->degree * sizeof(T);
    if (args->n <= burst || row_bytes < 8 * sizeof(kp_compute<T>))
        return 0;
    const int64_t blocks = kp_ceil_div(warps * SH_LANES, block);
    const int64_t share = (device->shared_bytes + SYSTEM_BYTES) / blocks / GRAIN * GRAIN;
    return max(share - SYSTEM_BYTES, int64_t{0});
}

} // namespace

#endif
