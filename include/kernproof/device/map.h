/* A vectorised kernel for any element-wise function: out[i] = function(in[i]...).
 *
 *     kp_map_values(context, 256, n, product{}, out, a, b);
 *
 * A thread moves a group of elements with one access for each tensor. Elements past the last whole
 * group, and all of them if a pointer is not aligned to a group, go one to a thread. `out` may be
 * one of the inputs.
 */
#ifndef KERNPROOF_DEVICE_MAP_H
#define KERNPROOF_DEVICE_MAP_H

#include "kernproof/device.h"

#include <algorithm>

namespace
{

/* A thread's groups lie a block's width apart, so that each access of a warp is coalesced. */
template <int N>
__device__ __forceinline__ int64_t kp_group_start(int64_t first, int group)
{
    return first + int64_t{N} * group * blockDim.x;
}

template <typename T, int N, int Groups>
struct kp_groups {
    kp_pack<T, N> at[Groups];
};

template <int N, int Groups, typename T>
__device__ __forceinline__ kp_groups<T, N, Groups> kp_load_groups(const T *in, int64_t first,
                                                                  int64_t end)
{
    kp_groups<T, N, Groups> groups = {};
#pragma unroll
    for (int g = 0; g < Groups; g++)
        if (g == 0 || kp_group_start<N>(first, g) < end)
            groups.at[g] = kp_load<N>(in + kp_group_start<N>(first, g));
    return groups;
}

template <int N, int Groups, typename Function, typename Out, typename... Loaded>
__device__ __forceinline__ void kp_store_groups(const Function &function, Out *out, int64_t first,
                                                int64_t end, const Loaded &...loaded)
{
#pragma unroll
    for (int g = 0; g < Groups; g++)
        if (g == 0 || kp_group_start<N>(first, g) < end)
            kp_store(out + kp_group_start<N>(first, g), function(loaded.at[g]...));
}

template <int N, int Groups, typename Function, typename Out, typename... In>
__global__ void kp_map_kernel(Function function, int64_t grouped, int64_t n, Out *out,
                              const In *...in)
{
    const int64_t first = (int64_t{Groups} * blockIdx.x * blockDim.x + threadIdx.x) * N;
    if (first < grouped)
        kp_store_groups<N, Groups>(function, out, first, grouped,
                                   kp_load_groups<N, Groups>(in, first, grouped)...);
    const int64_t single = grouped + kp_thread_index();
    if (single < n)
        out[single] = function(kp_pack<In, N>{{in[single]}}...).at[0];
}

struct kp_map_grid {
    int64_t grouped; /* the elements that go N at a time; each of the rest takes a thread */
    int64_t blocks;
};

/* Also for an element-wise kernel that is written out, such as those of variants/utility/vector. */
template <int N, int Groups = 1, typename... T>
kp_map_grid kp_map_grid_for(int64_t n, int block, const T *...tensors)
{
    const int64_t grouped = (kp_is_aligned(tensors, N * sizeof(T)) && ...) ? n - n % N : 0;
    return {grouped, kp_ceil_div(std::max(kp_ceil_div(grouped, N * Groups), n - grouped), block)};
}

/* `function` turns a kp_pack of N elements of each input into one of the output, each element by
 * itself. A thread loads all its groups before it uses any. */
template <int N, int Groups = 1, typename Function, typename Out, typename... In>
kp_status kp_map(const kp_context *context, int block, int64_t n, Function function, Out *out,
                 const In *...in)
{
    const kp_map_grid grid = kp_map_grid_for<N, Groups>(n, block, out, in...);
    return kp_launch(kp_map_kernel<N, Groups, Function, Out, In...>, grid.blocks, block, 0, context,
                     function, grid.grouped, n, out, in...);
}

template <typename Out, typename Function>
struct kp_each_value {
    Function function;

    template <int N, typename... In>
    __device__ __forceinline__ kp_pack<Out, N> operator()(const kp_pack<In, N> &...in) const
    {
        kp_compute<Out> values[N];
#pragma unroll
        for (int i = 0; i < N; i++)
            values[i] = function(kp_widen(in.at[i])...);
        return kp_narrow_pack<Out, N>(values);
    }
};

/* `function` takes and returns single widened values. Groups fill 16 bytes of the widest type. */
template <typename Function, typename Out, typename... In>
kp_status kp_map_values(const kp_context *context, int block, int64_t n, Function function,
                        Out *out, const In *...in)
{
    constexpr int N = 16 / std::max({sizeof(Out), sizeof(In)...});
    return kp_map<N>(context, block, n, kp_each_value<Out, Function>{function}, out, in...);
}

} // namespace

#endif
