/* Moving the rows of [n, width] tensors between global memory and the threads that own them. */
#ifndef VARIANTS_SH_COMMON_ROWS_H
#define VARIANTS_SH_COMMON_ROWS_H

#include "kernproof/device.h"

#include <numeric>

namespace
{

constexpr int SH_LANES = 32;

/* The elements of the widest access, and of the widest that divides a run of Count. */
template <typename T>
constexpr int SH_CHUNK = 16 / sizeof(T);
template <typename T, int Count>
constexpr int SH_PACK = std::gcd(Count, SH_CHUNK<T>);

/* Loads Count consecutive elements, `Pack` at a time. */
template <int Count, int Pack, kp_access Access = KP_CACHED, typename T>
__device__ __forceinline__ void sh_load_run(const T *from, kp_compute<T> *run)
{
#pragma unroll
    for (int i = 0; i < Count; i += Pack) {
        const kp_pack<T, Pack> pack = kp_load<Pack, Access>(from + i);
#pragma unroll
        for (int j = 0; j < Pack; j++)
            run[i + j] = kp_widen(pack.at[j]);
    }
}

template <int Count, int Pack, kp_access Access = KP_CACHED, typename T>
__device__ __forceinline__ void sh_store_run(T *to, const kp_compute<T> *run)
{
#pragma unroll
    for (int i = 0; i < Count; i += Pack)
        kp_store<Access>(to + i, kp_narrow_pack<T, Pack>(run + i));
}

/* A warp's 32 rows in shared memory. A lane works on its own row, and the warp moves them all to or
 * from global memory in consecutive 16-byte chunks.
 *
 * Rows of an even number of chunks would start in the same banks, so a spare chunk follows each run
 * of rows that ends on a 128-byte line. Neither kind of access then has a bank conflict.
 */
template <typename T, int Width>
struct sh_tile {
    static constexpr int CHUNK = SH_CHUNK<T>;
    static constexpr int ELEMENTS = SH_LANES * Width;
    static constexpr int STEPS = kp_ceil_div(ELEMENTS, SH_LANES *CHUNK);
    static constexpr int BATCH = STEPS < 16 ? STEPS : 16;
    static constexpr int RUN = Width % (2 * CHUNK) ? ELEMENTS : std::lcm(Width, 8 * CHUNK);
    static constexpr size_t BYTES = (ELEMENTS + (ELEMENTS / RUN - 1) * CHUNK) * sizeof(T);

    T *shared;

    __device__ __forceinline__ T *at(unsigned element) const
    {
        return shared + element + (RUN < ELEMENTS ? element / RUN * CHUNK : 0);
    }

    __device__ __forceinline__ T *own_row() const
    {
        return at(threadIdx.x % SH_LANES * Width);
    }

    /* Where this lane's chunk starts at a step of the copy, and whether it has one. */
    __device__ __forceinline__ static unsigned chunk(int step)
    {
        return (step * SH_LANES + threadIdx.x % SH_LANES) * CHUNK;
    }

    __device__ __forceinline__ static bool has_chunk(int step)
    {
        return (step + 1) * SH_LANES * CHUNK <= ELEMENTS ||
               (step < STEPS && chunk(step) < ELEMENTS);
    }

    /* Issues a batch's loads before it waits for any. */
    __device__ __forceinline__ void read_batch(const T *global, int first) const
    {
        kp_pack<T, CHUNK> chunks[BATCH] = {};
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (has_chunk(first + i))
                chunks[i] = kp_load<CHUNK, KP_STREAMED>(global + chunk(first + i));
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (has_chunk(first + i))
                kp_store(at(chunk(first + i)), chunks[i]);
    }

    /* Both copies go an element at a time where the tile is cut short or the tensor misaligned. */
    __device__ __forceinline__ void write(T *global, int rows) const
    {
        __syncwarp();
        if (rows == SH_LANES && kp_is_aligned(global)) {
#pragma unroll
            for (int step = 0; step < STEPS; step++)
                if (has_chunk(step))
                    kp_store<KP_STREAMED>(global + chunk(step), kp_load<CHUNK>(at(chunk(step))));
        } else {
#pragma unroll 1
            for (int i = threadIdx.x % SH_LANES; i < rows * Width; i += SH_LANES)
                global[i] = *at(i);
        }
        __syncwarp();
    }

    __device__ __forceinline__ void read(const T *global, int rows) const
    {
        if (rows == SH_LANES && kp_is_aligned(global)) {
#pragma unroll
            for (int first = 0; first < STEPS; first += BATCH)
                read_batch(global, first);
        } else {
#pragma unroll 4
            for (int i = threadIdx.x % SH_LANES; i < rows * Width; i += SH_LANES)
                *at(i) = global[i];
        }
        __syncwarp();
    }
};

/* The rows of this thread's warp, in a grid with a thread for each. */
struct sh_warp_rows {
    int64_t first;
    int64_t own; /* this lane's; past the end of the tensor, the last */
    int count;   /* may be zero or less */
};

__device__ __forceinline__ sh_warp_rows sh_rows_of_warp(int64_t n)
{
    const int64_t first = kp_thread_index() - threadIdx.x % SH_LANES;
    return {first, min(kp_thread_index(), n - 1),
            static_cast<int>(min(n - first, int64_t{SH_LANES}))};
}

/* The threads of a block: `wanted`, or as many warps as the device has shared memory for. */
inline int sh_fit_block(int wanted, size_t warp_bytes, const kp_device *device)
{
    const int64_t room = device->shared_bytes / static_cast<int64_t>(warp_bytes);
    return SH_LANES * static_cast<int>(max(int64_t{1}, min(int64_t{wanted / SH_LANES}, room)));
}

/* Whether every row of a [rows, n] tensor can be moved `count` elements at a time. */
template <typename T>
bool sh_rows_align(const void *tensor, int64_t n, int count)
{
    return n % count == 0 && kp_is_aligned(tensor, count * sizeof(T));
}

} // namespace

#endif
