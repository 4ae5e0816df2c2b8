/* Edits to the grid, to atomics and to constants: slips, and harmless ones that look like them. The
 * test finds the lines by their comments. */
#include "twice.h"

namespace
{

enum edit { NONE, SCATTERED, CONFLICT, DIVERGENT, BUSY, ATOMIC };

__device__ unsigned counters[32 * 32];
__constant__ unsigned table[32];

template <edit Edit, class Index = int>
__global__ void kernel(kp_twice_args args, int first, int end)
{
    __shared__ unsigned bins[32 * 32];
    const unsigned lane = threadIdx.x % 32;
    const Index step = Index(gridDim.x) * blockDim.x;
    for (Index i = first + Index(blockIdx.x) * blockDim.x + threadIdx.x; i < end; i += step) {
        float sum = args.x[i];
        args.y[i] = 2 * sum;
        unsigned key = table[(Edit == DIVERGENT ? i : i / 32) % 32]; // constant
        if constexpr (Edit == BUSY)
            for (int round = 0; round < 200; round++)
                key = key * key + round;
        atomicAdd(counters + lane * (Edit == SCATTERED ? 32 : 1), key); // global
        if constexpr (Edit != ATOMIC)
            sum = kp_warp_sum(sum);
        if (Edit == ATOMIC || lane == 0)
            atomicAdd(args.total, sum);
        if (threadIdx.x < 32)
            for (int bin = 0; bin < 8; bin++) {
                unsigned *own = bins + (Edit == CONFLICT ? 32 * lane + bin : 32 * bin + lane);
                atomicExch(own, key); // shared
            }
    }
}

template <void (*Kernel)(kp_twice_args, int, int), int Blocks = 32, int Launches = 1>
kp_status in_parts(const kp_twice_args *args, const kp_context *context)
{
    KP_TRY(kp_zero(args->total, sizeof(float), context));
    const int part = args->n / Launches;
    for (int first = 0; first < args->n; first += part)
        KP_TRY(kp_launch(Kernel, Blocks, 128, 0, context, *args, first, first + part));
    return KP_OK;
}

} // namespace

KP_VARIANT(twice, .name = "good", .launch = in_parts<kernel<NONE>>);
KP_VARIANT(twice, .name = "scattered", .launch = in_parts<kernel<SCATTERED>>);
KP_VARIANT(twice, .name = "conflict", .launch = in_parts<kernel<CONFLICT>>);
KP_VARIANT(twice, .name = "divergent", .launch = in_parts<kernel<DIVERGENT>>);
KP_VARIANT(twice, .name = "busy", .launch = in_parts<kernel<BUSY>>);
KP_VARIANT(twice, .name = "atomic", .launch = in_parts<kernel<ATOMIC>>);
KP_VARIANT(twice, .name = "long_index", .launch = in_parts<kernel<NONE, int64_t>>);
KP_VARIANT(twice, .name = "one_block", .launch = in_parts<kernel<NONE>, 1>);
KP_VARIANT(twice, .name = "few_blocks", .launch = in_parts<kernel<NONE>, 2>);
KP_VARIANT(twice, .name = "persistent", .launch = in_parts<kernel<NONE>, 2112>);
KP_VARIANT(twice, .name = "block_a_value", .launch = in_parts<kernel<NONE>, 4096>);
KP_VARIANT(twice, .name = "two_launches", .launch = in_parts<kernel<NONE>, 16, 2>);
KP_VARIANT(twice, .name = "many_launches", .launch = in_parts<kernel<NONE>, 4, 8>);
