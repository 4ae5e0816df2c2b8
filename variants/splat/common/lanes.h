/* What the lanes of a whole warp do together. */
#ifndef VARIANTS_SPLAT_COMMON_LANES_H
#define VARIANTS_SPLAT_COMMON_LANES_H

#include "kernproof/device/warp.h"
#include "variants/splat/common/gaussian.h"

namespace
{

__device__ inline int count_lanes_below(unsigned lanes)
{
    return __popc(lanes & ((1U << kp_lane()) - 1));
}

/* Sends each lane's struct to its slot, if that is not -1, by `put(slot, first float, four
 * floats)`. Neighbouring lanes carry the parts of one struct, so that its sectors travel whole. */
template <typename T, typename Put>
__device__ __forceinline__ void scatter_by_quads(T *shared, const T &mine, int slot, Put put)
{
    constexpr int QUADS = sizeof(T) / 16;
    copy_wide(&shared[kp_lane()], &mine);
    __syncwarp();
#pragma unroll
    for (int quad = kp_lane(), i = 0; i < QUADS; i++, quad += 32) {
        const int to = __shfl_sync(KP_ALL_LANES, slot, quad / QUADS);
        if (to >= 0)
            put(to, quad % QUADS * 4,
                kp_load<4>(reinterpret_cast<const float *>(shared) + 4 * quad));
    }
    __syncwarp();
}

} // namespace

#endif
