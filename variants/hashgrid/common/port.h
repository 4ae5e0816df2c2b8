/* tiny-cuda-nn's arithmetic in the storage type, which the ports of both encodings keep. */
#ifndef VARIANTS_HASHGRID_COMMON_PORT_H
#define VARIANTS_HASHGRID_COMMON_PORT_H

#include "kernproof/device/reduce.h"
#include "variants/hashgrid/common/sums.h"

namespace
{

constexpr int FORWARD_BLOCK = 512;
constexpr int BACKWARD_BLOCK = 256;

template <typename Args>
kp_extent level_grid(const Args *args, int threads_a_point, int block)
{
    return {kp_ceil_div(args->n * threads_a_point, block), args->levels};
}

/* Backward passes give a thread to each point, level and V features. */
template <int V>
struct pair_thread {
    uint32_t point, feature;

    template <typename Args>
    __device__ explicit pair_thread(const Args &args)
        : point(static_cast<uint32_t>(kp_thread_index()) / (args.features / V)),
          feature(static_cast<uint32_t>(kp_thread_index()) % (args.features / V) * V)
    {
    }

    template <typename Args>
    __device__ features<V> gradient(const Args &args) const
    {
        return encoded_span(args, point, blockIdx.y, feature).template load<V>(args.grad_encoded);
    }
};

template <typename T>
__device__ __forceinline__ float rounded(float value)
{
    return kp_widen(kp_narrow<T>(value));
}

/* One step of an interpolation, with the weight and the running sum held in the storage type. */
template <typename T, int V>
__device__ __forceinline__ void add_in_storage(features<V> &sum, const T *vector, float weight)
{
    const kp_pack<T, V> values = kp_load<V>(vector);
#pragma unroll
    for (int f = 0; f < V; f++)
        sum.at[f] = rounded<T>(fmaf(rounded<T>(weight), kp_widen(values.at[f]), sum.at[f]));
}

/* Floats go one at a time. Sixteen-bit values go in pairs, and are summed in 16 bits. */
template <typename T, int V>
__device__ __forceinline__ void add_atomically(T *vector, const features<V> &terms)
{
    if constexpr (sizeof(T) == 2 && V == 2) {
        kp_atomic_add_pair(vector, kp_narrow_pack<T, 2>(terms.at));
    } else if constexpr (sizeof(T) == 4) {
#pragma unroll
        for (int f = 0; f < V; f++)
            atomicAdd(vector + f, terms.at[f]);
    }
}

/* Calls add(sums, their dtype) on a zeroed table. Lone features are summed in fp32. */
template <typename Args, typename Add>
kp_status with_source_sums(const Args &args, int width, const kp_context *context, Add add)
{
    if (width == 1)
        return with_fp32_sums(args, context, [&](void *sums) { return add(sums, KP_F32); });
    KP_TRY(kp_zero(args.grad_table, args.entries * args.features * storage_bytes(args.dtype),
                   context));
    return add(args.grad_table, args.dtype);
}

template <typename Args>
bool is_16_bit(const Args *args)
{
    return args->dtype != KP_F32;
}

template <typename Args>
bool sums_in_16_bits(const Args *args)
{
    return is_16_bit(args) && args->features > 1;
}

template <typename Args>
const char *refuses(const Args *args, const kp_context *)
{
    if (args->layout != KP_ENCODING_SOA)
        return "its source is feature-major, and leaves layout=aos to a separate transpose";
    return args->n * args->levels * args->features * args->dims > UINT32_MAX
               ? "its source indexes points and features in 32 bits"
               : nullptr;
}

} // namespace

#endif
