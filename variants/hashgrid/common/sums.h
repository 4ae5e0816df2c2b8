/* A table gradient that is summed in fp32 whatever its storage type, and a cache of such sums in
 * shared memory. Both encodings use them. */
#ifndef VARIANTS_HASHGRID_COMMON_SUMS_H
#define VARIANTS_HASHGRID_COMMON_SUMS_H

#include "variants/hashgrid/common/features.h"

namespace
{

template <typename T>
__global__ void narrow_sums(const float *sums, T *table, int64_t count)
{
    const int64_t first = 4 * kp_thread_index();
    if (first + 4 <= count && kp_is_aligned(table, 4 * sizeof(T))) {
        kp_store(table + first, kp_narrow_pack<T, 4>(kp_load<4, KP_STREAMED>(sums + first).at));
        return;
    }
    for (int64_t i = first; i < min(first + 4, count); i++)
        table[i] = kp_narrow<T>(sums[i]);
}

template <typename Args>
size_t sums_workspace(const Args *args, const kp_context *)
{
    return args->dtype == KP_F32 ? 0 : args->entries * args->features * sizeof(float);
}

/* Calls add(sums) on a zeroed fp32 table, and leaves the result in grad_table. */
template <typename Args, typename Add>
kp_status with_fp32_sums(const Args &args, const kp_context *context, Add add)
{
    const int64_t count = args.entries * args.features;
    auto *sums = static_cast<float *>(args.dtype == KP_F32 ? args.grad_table : context->workspace);
    KP_TRY(kp_zero(sums, count * sizeof(float), context));
    KP_TRY(add(sums));
    if (args.dtype == KP_F32)
        return KP_OK;
    return kp_with_type<kp_f16, kp_bf16>(args.dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        return kp_launch(narrow_sums<T>, kp_ceil_div(count, 4 * 256), 256, 0, context, sums,
                         static_cast<T *>(args.grad_table), count);
    });
}

/* Zeros are skipped: training leaves many. */
template <int V>
__device__ __forceinline__ void add_to_vector(float *sums, uint32_t vector_id,
                                              const features<V> &terms)
{
    bool any = false;
#pragma unroll
    for (const float term : terms.at)
        any |= term != 0;
    if (vector_id == NO_VECTOR || !any)
        return;
    if constexpr (V == 1)
        atomicAdd(sums + vector_id, terms.at[0]);
    else
        kp_atomic_add(sums + size_t{vector_id} * V, terms);
}

/* A direct-mapped cache of one level's sums. A slot belongs for good to the first vector that asks
 * for it. Where there is room, neighbouring lanes use separate copies, and so seldom collide. */
template <int V>
struct sum_cache {
    static constexpr size_t SLOT_BYTES = sizeof(features<V>) + sizeof(uint32_t);

    features<V> *sums;
    uint32_t *owners;
    uint32_t slots, shift;

    /* The most that fit: a power of two. */
    static uint32_t most_slots(const kp_device *device)
    {
        uint32_t count = 1;
        while (2 * count * SLOT_BYTES <= static_cast<size_t>(device->shared_bytes))
            count *= 2;
        return count;
    }

    /* The whole block calls it. `room` is how many slots one copy of the level needs. */
    __device__ void open(float *shared, uint32_t slot_count, uint32_t room)
    {
        slots = slot_count;
        sums = reinterpret_cast<features<V> *>(shared);
        owners = reinterpret_cast<uint32_t *>(sums + slots);
        shift = threadIdx.x % min(max(slots / room, 1U), 32U) * room;
        for (uint32_t slot = threadIdx.x; slot < slots; slot += blockDim.x) {
            sums[slot] = {};
            owners[slot] = NO_VECTOR;
        }
        __syncthreads();
    }

    /* Returns false if another vector has the slot. */
    __device__ __forceinline__ bool add(uint32_t vector_id, const features<V> &terms) const
    {
        const uint32_t slot = (vector_id + shift) & (slots - 1);
        const uint32_t owner = atomicCAS(&owners[slot], NO_VECTOR, vector_id);
        if (owner != vector_id && owner != NO_VECTOR)
            return false;
#pragma unroll
        for (int f = 0; f < V; f++)
            atomicAdd(&sums[slot].at[f], terms.at[f]);
        return true;
    }

    /* The whole block calls it. */
    __device__ void flush(float *level_sums) const
    {
        __syncthreads();
        for (uint32_t slot = threadIdx.x; slot < slots; slot += blockDim.x)
            add_to_vector(level_sums, owners[slot], sums[slot]);
    }
};

} // namespace

#endif
