/* Indexing, and vectorised loads and stores. */
#ifndef KERNPROOF_DEVICE_MEMORY_H
#define KERNPROOF_DEVICE_MEMORY_H

#include <stdint.h>
#include <string.h>
#include <type_traits>

namespace
{

constexpr unsigned KP_ALL_LANES = 0xFFFFFFFFU;

__host__ __device__ constexpr int64_t kp_ceil_div(int64_t count, int64_t step)
{
    return (count + step - 1) / step;
}

/* This thread's place in a one-dimensional grid. */
__device__ inline int64_t kp_thread_index()
{
    return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__host__ __device__ inline bool kp_is_aligned(const void *address, size_t bytes = 16)
{
    return reinterpret_cast<uintptr_t>(address) % bytes == 0;
}

/* N elements that move as one access of at most 16 bytes. */
template <typename T, int N>
struct alignas(sizeof(T) * N) kp_pack {
    T at[N];
};

template <size_t Bytes>
using kp_word = std::conditional_t<
    Bytes == 16, uint4,
    std::conditional_t<
        Bytes == 8, uint2,
        std::conditional_t<Bytes == 4, unsigned,
                           std::conditional_t<Bytes == 2, unsigned short, unsigned char>>>>;

template <typename To, typename From>
__device__ __forceinline__ To kp_bit_cast(const From &from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(static_cast<void *>(&to), &from, sizeof to);
    return to;
}

enum kp_access {
    KP_CACHED,   /* global or shared memory */
    KP_STREAMED, /* global memory that is touched once: evicted first (ld.cs, st.cs) */
};

/* `address` must be aligned to the whole pack; the emulator checks that. */
template <int N, kp_access Access = KP_CACHED, typename T>
__device__ __forceinline__ kp_pack<T, N> kp_load(const T *address)
{
    const auto *word = reinterpret_cast<const kp_word<sizeof(T) * N> *>(address);
#ifdef __CUDACC__
    if constexpr (Access == KP_CACHED) {
        const auto loaded = *word;
        return kp_bit_cast<kp_pack<T, N>>(loaded);
    } else
#endif
        return kp_bit_cast<kp_pack<T, N>>(__ldcs(word));
}

template <kp_access Access = KP_CACHED, typename T, int N>
__device__ __forceinline__ void kp_store(T *address, const kp_pack<T, N> &pack)
{
    using word = kp_word<sizeof(T) * N>;
#ifdef __CUDACC__
    if constexpr (Access == KP_CACHED)
        *reinterpret_cast<word *>(address) = kp_bit_cast<word>(pack);
    else
#endif
        __stcs(reinterpret_cast<word *>(address), kp_bit_cast<word>(pack));
}

/* Adds 2 or 4 floats to global memory: one instruction from sm_90 on, and each float atomically. */
template <int N>
__device__ __forceinline__ void kp_atomic_add(float *address, const kp_pack<float, N> &pack)
{
    using vector = std::conditional_t<N == 4, float4, float2>;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    atomicAdd(reinterpret_cast<vector *>(address), kp_bit_cast<vector>(pack));
#else
    static_assert(sizeof(vector) == sizeof pack);
#ifndef __CUDACC__
    kp_emu_aligned(reinterpret_cast<vector *>(address));
#endif
    for (int i = 0; i < N; i++)
        atomicAdd(address + i, pack.at[i]);
#endif
}

} // namespace

#endif
