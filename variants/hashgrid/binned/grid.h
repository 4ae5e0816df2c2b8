/* The grids that `binned` takes, and what both of its passes do with them. */
#ifndef VARIANTS_HASHGRID_BINNED_GRID_H
#define VARIANTS_HASHGRID_BINNED_GRID_H

#include "kernels/hashgrid/hashgrid.h"
#include "kernproof/device/warp.h"

namespace
{

using grid_args = kp_hashgrid_args;
using point = kp_type<float[3]>;

/* An entry's two features. */
template <typename T>
using entry = kp_pack<T, 2>;

/* Three coordinates and one more word, which move as one 16-byte access. */
using record = kp_pack<float, 4>;

/* The coherent hash of a vertex is x ^ y * PRIME_Y ^ z * PRIME_Z. */
constexpr uint32_t PRIMES[] = {KP_HASH_PRIMES};
constexpr uint32_t PRIME_Y = PRIMES[1];
constexpr uint32_t PRIME_Z = PRIMES[2];

inline const char *refuses_grid(const grid_args &args)
{
    if (args.dims != 3 || args.features != 2)
        return "it takes dims=3 and features=2";
    if (args.grid != KP_GRID_HASH || args.hash != KP_HASH_COHERENT_PRIME ||
        args.interpolation == KP_INTERPOLATE_NEAREST)
        return "it takes grid=hash under the coherent hash, with linear or smoothstep weights";
    return args.levels > 32 || args.log2_size < 5 || args.n > 1 << 26
               ? "it takes at most 32 levels and 2^26 points, and a log2_size of 5 or more"
               : nullptr;
}

/* They come before the hashed ones. */
inline int dense_levels(const grid_args &args)
{
    int count = 0;
    while (count < args.levels && args.level[count].axes)
        count++;
    return count;
}

inline size_t entry_bytes(const grid_args &args)
{
    return args.dtype == KP_F32 ? 8 : 4;
}

/* Calls body(T(), smooth), with the storage type and a constant that tells smoothstep from linear.
 */
template <typename Body>
kp_status with_grid_kind(const grid_args &args, Body body)
{
    return kp_with_type<float, kp_f16, kp_bf16>(args.dtype, [&](auto type) {
        return kp_with_int<0, 1>(args.interpolation == KP_INTERPOLATE_SMOOTHSTEP, [&](auto smooth) {
            return body(typename decltype(type)::type(), smooth);
        });
    });
}

/* Hands out consecutive arrays of a workspace. From a null one it only measures. */
struct workspace_layout {
    void *base;
    size_t bytes = 0;

    template <typename T>
    T *take(int64_t count)
    {
        const uintptr_t address = reinterpret_cast<uintptr_t>(base) + bytes;
        bytes += kp_ceil_div(count * sizeof(T), 256) * 256;
        return reinterpret_cast<T *>(address);
    }
};

/* A point that is not `live` is not read, and lies at the origin. */
__device__ __forceinline__ void load_position(const grid_args &args, uint32_t i, bool live,
                                              point &x)
{
#pragma unroll
    for (int d = 0; d < 3; d++)
        x[d] = live ? args.positions[3 * size_t{i} + d] : 0;
}

/* The points of a block: at most `most`, and such that waves of `at_once` blocks are full. */
inline uint32_t even_chunk(int64_t n, int64_t at_once, int64_t most)
{
    const int64_t blocks = max(kp_ceil_div(n, at_once * most), int64_t{1}) * at_once;
    return max(kp_ceil_div(n, blocks * 32) * 32, int64_t{1024});
}

/* A block takes `chunk` points in a row. This thread's kth is first + k * Block. */
template <int Block>
struct chunk_of_points {
    uint32_t first;
    int left; /* from there to the end of the chunk */

    __device__ __forceinline__ chunk_of_points(int64_t n, uint32_t chunk)
        : first(blockIdx.x * chunk + threadIdx.x),
          left(min((blockIdx.x + 1) * chunk, static_cast<uint32_t>(n)) - first)
    {
    }

    __device__ __forceinline__ bool has(int k) const
    {
        return k * Block < left;
    }

    __device__ __forceinline__ void skip(int count)
    {
        first += count * Block;
        left -= count * Block;
    }

    template <int Count>
    __device__ __forceinline__ void load(const grid_args &args, point (&x)[Count]) const
    {
#pragma unroll
        for (int k = 0; k < Count; k++)
            load_position(args, first + k * Block, has(k), x[k]);
    }
};

/* The factor of a cell's far side, a fraction t of the way along an axis. */
template <bool Smooth>
__device__ __forceinline__ float far_weight(float t)
{
    return Smooth ? t * t * (3 - 2 * t) : t;
}

__device__ __forceinline__ float side_weight(bool far, float far_factor)
{
    return far ? far_factor : 1 - far_factor;
}

/* The cell that holds a point on one level. */
template <bool Smooth>
struct cell_at {
    uint32_t origin[3];
    float far[3]; /* the far side's factor */

    __device__ __forceinline__ cell_at(const kp_hashgrid_level &level, const point &x)
    {
#pragma unroll
        for (int d = 0; d < 3; d++) {
            const float p = fmaf(level.scale, x[d], 0.5F);
            origin[d] = __float2int_rd(p);
            far[d] = far_weight<Smooth>(p - floorf(p));
        }
    }

    /* Its first corner's entry on a dense level, before that is taken modulo the size. */
    __device__ __forceinline__ uint32_t dense_index(const kp_hashgrid_level &level) const
    {
        return origin[0] + level.resolution * (origin[1] + level.resolution * origin[2]);
    }

    /* Of one end of an edge along x. */
    __device__ __forceinline__ float weight(bool far_end, int edge) const
    {
        return side_weight(far_end, far[0]) * side_weight(edge & 1, far[1]) *
               side_weight(edge & 2, far[2]);
    }
};

/* From a dense cell's first corner to the near end of one of its edges along x, in entries. */
__device__ __forceinline__ uint32_t edge_offset(const kp_hashgrid_level &level, uint32_t edge)
{
    return level.resolution * (edge % 2 + edge / 2 * level.resolution);
}

/* A caller's tensor may be aligned only to one feature. */
template <typename T>
__device__ __forceinline__ entry<T> load_entry(const T *tensor, uint32_t index, bool aligned)
{
    const T *from = tensor + 2 * size_t{index};
    return aligned ? kp_load<2>(from) : entry<T>{{from[0], from[1]}};
}

template <typename T>
__device__ __forceinline__ void stream_entry(T *tensor, size_t index, const entry<T> &value)
{
    if (kp_is_aligned(tensor, sizeof value))
        return kp_store<KP_STREAMED>(tensor + 2 * index, value);
    tensor[2 * index] = value.at[0];
    tensor[2 * index + 1] = value.at[1];
}

/* The exclusive prefix sum over a block. A barrier must come between two calls. */
__device__ __forceinline__ uint32_t block_scan(uint32_t value)
{
    KP_SHARED(warp_totals, int[32]);
    const int warp = threadIdx.x / 32;
    const int inclusive = kp_warp_running_sum(value);
    if (kp_lane() == 31)
        warp_totals[warp] = inclusive;
    __syncthreads();
    const int earlier = kp_lane() < warp ? warp_totals[kp_lane()] : 0;
    return kp_warp_total(earlier) + inclusive - value;
}

} // namespace

#endif
