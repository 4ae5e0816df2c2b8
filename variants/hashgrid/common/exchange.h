/* Lanes exchange the corners of their cells, since a warp's accesses coalesce only within an
 * instruction. Every lane of the warp must take part. Both encodings use it. */
#ifndef VARIANTS_HASHGRID_COMMON_EXCHANGE_H
#define VARIANTS_HASHGRID_COMMON_EXCHANGE_H

#include "variants/hashgrid/common/features.h"

namespace
{

/* Transposes the 2 x 2 matrix whose rows are held by two lanes `Apart` from each other. */
template <int Apart = 1, typename T>
__device__ __forceinline__ void shuffle_transpose(T &near, T &far)
{
    const bool odd = threadIdx.x & Apart;
    const T received = __shfl_xor_sync(KP_ALL_LANES, odd ? near : far, Apart);
    near = odd ? received : near;
    far = odd ? far : received;
}

template <int Apart = 1, int V>
__device__ __forceinline__ void shuffle_transpose(features<V> &near, features<V> &far)
{
#pragma unroll
    for (int f = 0; f < V; f++)
        shuffle_transpose<Apart>(near.at[f], far.at[f]);
}

/* The two ends of an edge along axis 0 mostly lie in one sector. After this, one instruction serves
 * both ends of the even lane's edge, and the next both ends of the odd lane's. Its own inverse. */
template <typename T, int Corners>
__device__ __forceinline__ void exchange_edges(T (&corners)[Corners])
{
#pragma unroll
    for (int k = 0; k < Corners; k += 2)
        shuffle_transpose(corners[k], corners[k + 1]);
}

} // namespace

#endif
