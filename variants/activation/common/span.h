/* Consecutive values of x and y at any alignment, divided for 16-byte loads and stores. */
#ifndef VARIANTS_ACTIVATION_COMMON_SPAN_H
#define VARIANTS_ACTIVATION_COMMON_SPAN_H

#include "kernproof/device.h"

namespace
{

/* A pack is the values of one 16-byte access. */
template <typename T>
constexpr int PACK = 16 / sizeof(T);

template <typename T>
using pack = kp_pack<T, PACK<T>>;

/* Whole packs begin at the first 32-byte sector of x, so that no two warps share a sector. The
 * values before and after them, 22 at most, are singles: one for each of a block's first threads.
 */
template <typename T>
struct span {
    const T *x; /* at the first pack, as y is */
    T *y;
    int head; /* the values before that */
    int packs;
    int single; /* this thread's, counted from the first pack */
    bool has_single;

    __device__ __forceinline__ span(const T *from, T *to, int count)
    {
        const auto thread = static_cast<int>(threadIdx.x);
        const auto to_sector = -reinterpret_cast<uintptr_t>(from) % 32 / sizeof(T);
        head = min(static_cast<int>(to_sector), count);
        x = from + head;
        y = to + head;
        packs = static_cast<int>(static_cast<unsigned>(count - head) / PACK<T>);
        single = thread - head + (thread < head ? 0 : packs * PACK<T>);
        has_single = single < count - head;
    }

    __device__ __forceinline__ bool has(int index) const
    {
        return static_cast<unsigned>(index) < static_cast<unsigned>(packs);
    }

    template <kp_access Access = KP_CACHED>
    __device__ __forceinline__ pack<T> load(int index) const
    {
        return kp_load<PACK<T>, Access>(x + index * PACK<T>);
    }

    /* Zero in a thread that has none. */
    __device__ __forceinline__ kp_pack<T, 1> load_single() const
    {
        return has_single ? kp_load<1>(x + single) : kp_pack<T, 1>{};
    }

    __device__ __forceinline__ void store_single(kp_pack<T, 1> value) const
    {
        if (has_single)
            kp_store(y + single, value);
    }

    /* Where y is aligned differently from x, a value at a time. */
    template <kp_access Access = KP_CACHED>
    __device__ __forceinline__ void store(int index, const pack<T> &values) const
    {
        if (kp_is_aligned(y))
            return kp_store<Access>(y + index * PACK<T>, values);
#pragma unroll
        for (int i = 0; i < PACK<T>; i++)
            y[index * PACK<T> + i] = values.at[i];
    }
};

} // namespace

#endif
