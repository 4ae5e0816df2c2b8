/* topk/plain: a warp scans one row k times.
 * Idea:     a value and its index make one key that orders the row completely. Each scan finds the
 *           greatest key under the last one's.
 * Accepts:  any shape and type.
 * Rounding: exact.
 * Weakness: k passes over the row. It is there to be compared with.
 */
#include "kernels/layers/layers.h"
#include "kernproof/device/any_type.h"

namespace
{

/* Greater for a greater value, with NaN the greatest, and then for an earlier index. */
__device__ uint64_t key_of(float value, int64_t index)
{
    const unsigned bits = isnan(value) ? 0x7FC00000U : __float_as_uint(value);
    const unsigned ordered = bits >> 31 ? ~bits : bits | 0x80000000U;
    return uint64_t{ordered} << 32 | ~static_cast<unsigned>(index);
}

__global__ void select_greatest(kp_topk_args args)
{
    const int64_t first = blockIdx.x * args.width;
    uint64_t last = UINT64_MAX;
    for (int64_t place = blockIdx.x * args.k; place < (blockIdx.x + 1) * args.k; place++) {
        uint64_t best = 0;
        for (int64_t i = threadIdx.x; i < args.width; i += 32) {
            const uint64_t key = key_of(kp_load_any(args.x, args.dtype, first + i), i);
            best = key < last && key > best ? key : best;
        }
        for (int step = 16; step > 0; step /= 2)
            best = max(best, __shfl_xor_sync(KP_ALL_LANES, best, step));
        last = best;
        if (threadIdx.x == 0) {
            const auto index = static_cast<int32_t>(~best);
            args.indices[place] = index;
            kp_store_any(args.values, args.dtype, place,
                         kp_load_any(args.x, args.dtype, first + index));
        }
    }
}

kp_status launch(const kp_topk_args *args, const kp_context *context)
{
    return kp_launch(select_greatest, args->n, 32, 0, context, *args);
}

} // namespace

KP_VARIANT(topk, .name = "plain", .summary = "A warp a row, scanned k times", .tile = 32,
           .deterministic = true, .launch = launch, .baseline = true);
