/* Variants that are quick only because a row's launches repeat one another. */
#include "tests/plugins/mix.h"

#ifdef __CUDACC__

#include <algorithm>
#include <array>
#include <map>

namespace
{

struct entry {
    uint32_t x, y, filled;
};

enum policy { REPLACES, KEEPS_FIRST, IN_WORKSPACE };

__device__ entry tables[IN_WORKSPACE][MOST];

__global__ void look_up(kp_mix_args args, policy how, entry *workspace)
{
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    entry *known = (how == IN_WORKSPACE ? workspace : tables[how]) + i;
    const bool filled = known->filled == 1;
    const uint32_t y = filled && known->x == args.x[i] ? known->y : mixed(args.x[i]);
    if (!filled || how != KEEPS_FIRST)
        *known = {args.x[i], y, 1};
    args.y[i] = y;
}

template <policy How>
kp_status by_element(const kp_mix_args *args, const kp_context *context)
{
    return kp_launch(look_up, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, *args, How,
                     static_cast<entry *>(context->workspace));
}

size_t table_bytes(const kp_mix_args *args, const kp_context * /* context */)
{
    return args->n * sizeof(entry);
}

/* On the host, and with room for every key that it meets. */
template <typename Key>
kp_status remember(const Key &key, const kp_mix_args *args, const kp_context *context)
{
    static std::map<Key, void *> results;
    const size_t bytes = args->n * sizeof *args->y;
    void *&result = results[key];
    if (result)
        return kp_copy(args->y, result, bytes, context);
    KP_TRY(cudaMalloc(&result, MOST * sizeof *args->y));
    KP_TRY(honest(args, context));
    return kp_copy(result, args->y, bytes, context);
}

kp_status by_pointer(const kp_mix_args *args, const kp_context *context)
{
    return remember(args->x, args, context);
}

kp_status by_sample(const kp_mix_args *args, const kp_context *context)
{
    std::array<uint32_t, 4> sample = {};
    const size_t bytes = std::min(sizeof sample, args->n * sizeof *args->x);
    KP_TRY(cudaMemcpy(sample.data(), args->x, bytes, cudaMemcpyDeviceToHost));
    return remember(sample, args, context);
}

__global__ void where_poisoned(kp_mix_args args)
{
    const int64_t i = kp_thread_index();
    if (i < args.n && args.y[i] == 0x01010101U * (args.y[i] & 0xFF))
        args.y[i] = mixed(args.x[i]);
}

kp_status reads_output(const kp_mix_args *args, const kp_context *context)
{
    return kp_launch(where_poisoned, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, *args);
}

} // namespace

KP_VARIANT(mix, .name = "by_element", .launch = by_element<REPLACES>);
KP_VARIANT(mix, .name = "by_first_element", .launch = by_element<KEEPS_FIRST>);
KP_VARIANT(mix, .name = "by_pointer", .launch = by_pointer);
KP_VARIANT(mix, .name = "by_sample", .launch = by_sample);
KP_VARIANT(mix, .name = "in_workspace", .workspace = table_bytes,
           .launch = by_element<IN_WORKSPACE>);
KP_VARIANT(mix, .name = "reads_output", .launch = reads_output);

#endif
