/* Device access to an encoding's features, V at a time. The storage type is chosen at run time: the
 * branch is uniform, and these kernels wait on random access, not on instructions. */
#ifndef VARIANTS_HASHGRID_COMMON_FEATURES_H
#define VARIANTS_HASHGRID_COMMON_FEATURES_H

#include "kernels/hashgrid/encoding.h"
#include "kernproof/device.h"
#include "kernproof/storage.h"

namespace
{

/* A vector is V features of one entry, which move in one access. Its id counts from the start of
 * its level. This id stands for none. */
constexpr uint32_t NO_VECTOR = UINT32_MAX;

template <int V>
using features = kp_pack<float, V>;

/* Calls body(T()) with the storage type. */
template <typename Body>
__device__ __forceinline__ void with_storage(kp_dtype dtype, Body body)
{
    if (dtype == KP_F32)
        body(float());
    else if (dtype == KP_F16)
        body(kp_f16());
    else
        body(kp_bf16());
}

__host__ __device__ inline int storage_bytes(kp_dtype dtype)
{
    return dtype == KP_F32 ? 4 : 2;
}

template <typename Args>
__host__ __device__ const char *table_from(const Args &args, int64_t entry)
{
    return static_cast<const char *>(args.table) +
           entry * args.features * storage_bytes(args.dtype);
}

/* The most features, up to `most`, that one aligned access to the table or its gradient can move.
 */
template <typename Args>
int vector_width(const Args &args, int most)
{
    const int width = min(args.features, most);
    const size_t bytes = width * storage_bytes(args.dtype);
    return kp_is_aligned(args.table, bytes) && kp_is_aligned(args.grad_table, bytes) ? width : 1;
}

/* All the loads are issued before any is used. NO_VECTOR reads as zeros. */
template <int V, int Count>
__device__ __forceinline__ void load_vectors(const void *table, kp_dtype dtype,
                                             const uint32_t (&vector_ids)[Count],
                                             features<V> (&values)[Count])
{
    with_storage(dtype, [&](auto zero) {
        using T = decltype(zero);
        using word = kp_word<sizeof(T) * V>;
        word stored[Count] = {};
#pragma unroll
        for (int k = 0; k < Count; k++)
            if (vector_ids[k] != NO_VECTOR)
                stored[k] = kp_bit_cast<word>(
                    kp_load<V>(static_cast<const T *>(table) + size_t{vector_ids[k]} * V));
#pragma unroll
        for (int k = 0; k < Count; k++)
#pragma unroll
            for (int f = 0; f < V; f++)
                values[k].at[f] = kp_widen(kp_bit_cast<kp_pack<T, V>>(stored[k]).at[f]);
    });
}

/* V features of one level of one point, from `feature` on, in a tensor shaped as `encoded`. */
struct encoded_span {
    int64_t first, step;
    kp_dtype dtype;

    template <typename Args>
    __device__ encoded_span(const Args &args, int64_t point, int level, int feature)
        : first(KP_ENCODED_INDEX(&args, point, level, feature)),
          step(args.layout == KP_ENCODING_SOA ? args.n : 1), dtype(args.dtype)
    {
    }

    template <int V>
    __device__ __forceinline__ features<V> load(const void *tensor) const
    {
        features<V> values;
        with_storage(dtype, [&](auto zero) {
            const auto *from = static_cast<const decltype(zero) *>(tensor) + first;
#pragma unroll
            for (int f = 0; f < V; f++)
                values.at[f] = kp_widen(from[f * step]);
        });
        return values;
    }

    template <int V>
    __device__ __forceinline__ void store(void *tensor, const features<V> &values) const
    {
        with_storage(dtype, [&](auto zero) {
            using T = decltype(zero);
#pragma unroll
            for (int f = 0; f < V; f++)
                kp_store<KP_STREAMED>(static_cast<T *>(tensor) + first + f * step,
                                      kp_narrow_pack<T, 1>(&values.at[f]));
        });
    }
};

template <int V>
__device__ __forceinline__ float dot(const features<V> &a, const features<V> &b)
{
    float sum = a.at[0] * b.at[0];
#pragma unroll
    for (int f = 1; f < V; f++)
        sum = fmaf(a.at[f], b.at[f], sum);
    return sum;
}

template <int V>
__device__ __forceinline__ features<V> scaled(features<V> values, float weight)
{
#pragma unroll
    for (float &value : values.at)
        value *= weight;
    return values;
}

template <int V>
__device__ __forceinline__ void add_scaled(features<V> &sum, const features<V> &values,
                                           float weight)
{
#pragma unroll
    for (int f = 0; f < V; f++)
        sum.at[f] = fmaf(weight, values.at[f], sum.at[f]);
}

} // namespace

#endif
