/* The encodings of a warp's 32 points, in shared memory. Whichever way they are laid out in global
 * memory, they reach it and leave it in coalesced accesses. */
#ifndef VARIANTS_HASHGRID_BINNED_TILE_H
#define VARIANTS_HASHGRID_BINNED_TILE_H

#include "variants/hashgrid/binned/grid.h"

namespace
{

/* An odd pitch, with which a column has no bank conflicts. */
__host__ __device__ constexpr int padded_pitch(int levels)
{
    return levels | 1;
}

inline size_t tile_bytes(const grid_args &args, int pitch, int threads)
{
    return threads * pitch * entry_bytes(args);
}

/* A row is a point, and a column a level. The whole warp makes every call. */
template <typename T>
struct warp_tile {
    entry<T> *entries;
    uint32_t pitch;
    uint32_t first; /* the point of row 0 */
    uint32_t rows;  /* that hold a point */

    __device__ __forceinline__ warp_tile(int64_t n, int row_entries) : pitch(row_entries)
    {
        KP_SHARED_DYNAMIC(memory, entry<T>);
        entries = memory + (threadIdx.x - kp_lane()) * pitch;
        first = kp_thread_index() - kp_lane();
        rows = max(0, min(32, static_cast<int>(n) - static_cast<int>(first)));
    }

    __device__ __forceinline__ bool lane_is_live() const
    {
        return static_cast<uint32_t>(kp_lane()) < rows;
    }

    __device__ __forceinline__ entry<T> &at(uint32_t row, uint32_t level) const
    {
        return entries[row * pitch + level];
    }

    /* Calls body(row, level) over the first `levels` columns, with lanes in row-major order. */
    template <typename Body>
    __device__ __forceinline__ void for_each(uint32_t levels, Body body) const
    {
        const uint32_t reciprocal = 0xFFFF / levels + 1; /* divides exactly, up to 32 x 32 */
#pragma unroll 4
        for (uint32_t step = 0; step < levels; step++) {
            const uint32_t k = 32 * step + kp_lane();
            const uint32_t row = k * reciprocal >> 16;
            body(row, k - row * levels);
        }
    }

    /* From [n, levels * 2]. The tile's row r is the tensor's row `source` of lane r. */
    __device__ __forceinline__ void load_rows(const T *tensor, uint32_t levels,
                                              uint32_t source) const
    {
        const auto load = [&](bool aligned) {
            for_each(levels, [&](uint32_t row, uint32_t level) {
                const uint32_t from = __shfl_sync(KP_ALL_LANES, source, min(row, rows - 1));
                at(row, level) = load_entry(tensor, from * levels + level, aligned);
            });
        };
        kp_is_aligned(tensor, sizeof(entry<T>)) ? load(true) : load(false);
        __syncwarp();
    }

    /* All 32 rows as they are, to an aligned [n, pitch * 2] that has room for them. */
    __device__ __forceinline__ void store_whole(T *tensor) const
    {
        constexpr int AT_ONCE = 16 / sizeof(entry<T>);
        __syncwarp();
        for (uint32_t k = AT_ONCE * kp_lane(); k < 32 * pitch; k += 32 * AT_ONCE)
            kp_store<KP_STREAMED>(tensor + 2 * (size_t{first} * pitch + k),
                                  kp_load<2 * AT_ONCE>(entries[k].at));
    }

    /* To [n, levels * 2]. */
    __device__ __forceinline__ void store_rows(T *tensor, uint32_t levels) const
    {
        __syncwarp();
        for_each(levels, [&](uint32_t row, uint32_t level) {
            if (row < rows)
                stream_entry(tensor, (first + row) * levels + level, at(row, level));
        });
    }

    /* To [levels * 2, n]. */
    __device__ __forceinline__ void store_columns(T *tensor, int levels, int64_t n) const
    {
        if (!lane_is_live())
            return;
        T *to = tensor + first + kp_lane();
#pragma unroll 4
        for (int level = 0; level < levels; level++, to += 2 * n) {
            const entry<T> value = kp_load<2>(at(kp_lane(), level).at);
            kp_store<KP_STREAMED>(to, kp_pack<T, 1>{{value.at[0]}});
            kp_store<KP_STREAMED>(to + n, kp_pack<T, 1>{{value.at[1]}});
        }
    }
};

} // namespace

#endif
