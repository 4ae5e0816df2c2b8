/* rmsnorm/plain: a warp normalises one row, in two passes.
 * Idea:     lanes read neighbouring values, and merge their sums with shuffles.
 * Accepts:  any shape and type.
 * Rounding: strided sums in fp32.
 * Weakness: it reads a row twice, a value at a time. It is there to be compared with.
 */
#include "kernels/layers/layers.h"
#include "kernproof/device/any_type.h"

namespace
{

__global__ void normalise(kp_rmsnorm_args args)
{
    const int64_t first = blockIdx.x * args.width;
    float squares = 0;
    for (int64_t i = threadIdx.x; i < args.width; i += 32) {
        const float x = kp_load_any(args.x, args.dtype, first + i);
        squares += x * x;
    }
    const float factor =
        rsqrtf(kp_warp_sum(squares) / static_cast<float>(args.width) + args.epsilon);
    for (int64_t i = threadIdx.x; i < args.width; i += 32)
        kp_store_any(args.y, args.dtype, first + i,
                     kp_load_any(args.x, args.dtype, first + i) * factor *
                         kp_load_any(args.weight, args.weight_dtype, i));
}

kp_status launch(const kp_rmsnorm_args *args, const kp_context *context)
{
    return kp_launch(normalise, args->n, 32, 0, context, *args);
}

} // namespace

KP_VARIANT(rmsnorm, .name = "plain", .summary = "A warp a row, in two passes", .tile = 32,
           .deterministic = true, .launch = launch, .baseline = true);
