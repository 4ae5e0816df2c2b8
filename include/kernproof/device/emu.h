/* CUDA's execution model on the CPU: thread indices, launches, barriers, warp operations and shared
 * memory, all by way of the harness's emulator. cuda.h is the GPU version. */
#ifndef KERNPROOF_DEVICE_EMU_H
#define KERNPROOF_DEVICE_EMU_H

#include "kernproof/device/emu_math.h"
#include "kernproof/device/emu_types.h"
#include "kernproof/device/grid.h"
#include "kernproof/emulator.h"

#include <time.h>

#define KP_EMU 1

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
/* Blocks run one after another, so this works; but only KP_SHARED starts poisoned. The harness
 * finds such variables, to add up their sizes, by their being thread-local. */
#define __shared__ static thread_local

#define threadIdx (kp_emu->thread)
#define blockIdx (kp_emu->block)
#define blockDim (kp_emu->block_dim)
#define gridDim (kp_emu->grid_dim)

#define __syncthreads() static_cast<void>(kp_emu->barrier(__LINE__, false))
#define __syncthreads_count(vote) static_cast<int>(kp_emu->barrier(__LINE__, (vote) != 0))
#define __syncthreads_or(vote) static_cast<int>(kp_emu->barrier(__LINE__, (vote) != 0) != 0)
#define __syncthreads_and(vote) static_cast<int>(kp_emu->barrier(__LINE__, (vote) == 0) == 0)

#define KP_SHARED(name, ...)                                           \
    static char name##_site;                                           \
    kp_type<__VA_ARGS__> &name = *static_cast<kp_type<__VA_ARGS__> *>( \
        kp_emu->shared(&name##_site, sizeof(kp_type<__VA_ARGS__>)))
#define KP_SHARED_DYNAMIC(name, ...) \
    __VA_ARGS__ *const name = static_cast<__VA_ARGS__ *>(kp_emu->shared(nullptr, 0))

/* One for each program or plugin; kp_launch sets it. */
__attribute__((visibility("hidden"))) inline kp_emulator *kp_emu;

namespace
{

constexpr int warpSize = 32;

template <typename... Params, typename... Args>
kp_status kp_launch(void (*kernel)(Params...), kp_extent grid, kp_extent block, size_t shared_bytes,
                    const kp_context *context, const Args &...args)
{
    if (grid.empty())
        return KP_OK;
    if (!grid.fits() || !block.fits())
        return KP_BAD_LAUNCH;
    kp_emu = context->emulator;
    auto thread = [&] { kernel(args...); };
    const dim3 g = grid.narrow();
    const dim3 b = block.narrow();
    return kp_emu->launch(
        context->stream, {g.x, g.y, g.z}, {b.x, b.y, b.z}, shared_bytes,
        [](void *closure) { (*static_cast<decltype(thread) *>(closure))(); }, &thread);
}

inline kp_status kp_zero(void *data, size_t bytes, const kp_context *context)
{
    if (bytes)
        memset(data, 0, bytes);
    return context->emulator->use_stream(context->stream);
}

inline kp_status kp_copy(void *to, const void *from, size_t bytes, const kp_context *context)
{
    if (bytes)
        memcpy(to, from, bytes);
    return context->emulator->use_stream(context->stream);
}

inline uint64_t kp_nanoseconds()
{
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<uint64_t>(now.tv_sec) * 1000000000 + static_cast<uint64_t>(now.tv_nsec);
}

inline void __trap()
{
    kp_emu->fault("the kernel trapped");
}

/* Threads switch only at barriers and warp operations, so memory is always in order. */
inline void __threadfence()
{
}

inline void __threadfence_block()
{
}

/* Warp operations. */

template <typename T>
uint64_t kp_emu_word(T value)
{
    static_assert(sizeof(T) <= sizeof(uint64_t));
    uint64_t word = 0;
    memcpy(&word, &value, sizeof value);
    return word;
}

/* A lane that takes no part yields all ones: a NaN. */
template <typename T>
T kp_emu_shuffle(unsigned mask, T value, unsigned source)
{
    uint32_t arrived = 0;
    const uint64_t *words = kp_emu->exchange(mask, kp_emu_word(value), &arrived);
    const uint64_t word = arrived >> source & 1U ? words[source] : ~uint64_t{0};
    memcpy(static_cast<void *>(&value), &word, sizeof value);
    return value;
}

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, unsigned width = 32)
{
    const unsigned first = kp_emu->lane & ~(width - 1);
    return kp_emu_shuffle(mask, value, first | (static_cast<unsigned>(source) & (width - 1)));
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, unsigned width = 32)
{
    const unsigned lane = kp_emu->lane;
    return kp_emu_shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}

template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, unsigned width = 32)
{
    const unsigned lane = kp_emu->lane;
    return kp_emu_shuffle(mask, value, lane % width + delta < width ? lane + delta : lane);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, unsigned flip, unsigned width = 32)
{
    const unsigned lane = kp_emu->lane;
    const unsigned source = (lane ^ flip) & 31U;
    return kp_emu_shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}

/* The lanes whose `word` equals `wanted`. */
inline unsigned kp_emu_match(unsigned mask, uint64_t word, uint64_t wanted)
{
    uint32_t arrived = 0;
    const uint64_t *words = kp_emu->exchange(mask, word, &arrived);
    unsigned lanes = 0;
    for (unsigned lane = 0; lane < 32; lane++)
        if (arrived >> lane & 1U && words[lane] == wanted)
            lanes |= 1U << lane;
    return lanes;
}

template <typename T>
unsigned __match_any_sync(unsigned mask, T value)
{
    return kp_emu_match(mask, kp_emu_word(value), kp_emu_word(value));
}

inline unsigned __ballot_sync(unsigned mask, int vote)
{
    return kp_emu_match(mask, vote != 0, 1);
}

inline int __any_sync(unsigned mask, int vote)
{
    return __ballot_sync(mask, vote) != 0;
}

inline int __all_sync(unsigned mask, int vote)
{
    return __ballot_sync(mask, !vote) == 0;
}

inline void __syncwarp(unsigned mask = 0xFFFFFFFFU)
{
    uint32_t arrived = 0;
    kp_emu->exchange(mask, 0, &arrived);
}

/* Atomics. `kp_emu_operand` keeps the second argument out of type deduction. */

template <typename T>
using kp_emu_operand = std::common_type_t<T>;

#define KP_EMU_ATOMIC(name, result)             \
    template <typename T>                       \
    T name(T *address, kp_emu_operand<T> value) \
    {                                           \
        const T old = *address;                 \
        *address = result;                      \
        return old;                             \
    }
KP_EMU_ATOMIC(atomicAdd, old + value)
KP_EMU_ATOMIC(atomicSub, old - value)
KP_EMU_ATOMIC(atomicExch, value)
KP_EMU_ATOMIC(atomicMin, min(old, value))
KP_EMU_ATOMIC(atomicMax, max(old, value))
KP_EMU_ATOMIC(atomicAnd, (old & value))
KP_EMU_ATOMIC(atomicOr, (old | value))
KP_EMU_ATOMIC(atomicXor, (old ^ value))
KP_EMU_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
#undef KP_EMU_ATOMIC

template <typename T>
T atomicCAS(T *address, kp_emu_operand<T> expected, kp_emu_operand<T> value)
{
    const T old = *address;
    if (old == expected)
        *address = value;
    return old;
}

/* Loads and stores with a cache hint. */

template <typename T>
T *kp_emu_aligned(T *address)
{
    if (reinterpret_cast<uintptr_t>(address) % alignof(T) != 0)
        kp_emu->fault("misaligned vector access");
    return address;
}

#define KP_EMU_ACCESS(load, store)                  \
    template <typename T>                           \
    T load(const T *address)                        \
    {                                               \
        return *kp_emu_aligned(address);            \
    }                                               \
    template <typename T>                           \
    void store(T *address, kp_emu_operand<T> value) \
    {                                               \
        *kp_emu_aligned(address) = value;           \
    }
KP_EMU_ACCESS(__ldg, __stwb)
KP_EMU_ACCESS(__ldcs, __stcs)
KP_EMU_ACCESS(__ldcg, __stcg)
#undef KP_EMU_ACCESS

} // namespace

#endif
