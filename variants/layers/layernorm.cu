/* layernorm/plain: a warp normalises one row, in three passes.
 * Idea:     the mean first, then the variance about it, so that nothing cancels.
 * Accepts:  any shape and type.
 * Rounding: strided sums in fp32, merged by shuffles.
 * Weakness: it reads a row three times, a value at a time. It is there to be compared with.
 */
#include "kernels/layers/layers.h"
#include "kernproof/device/any_type.h"

namespace
{

__global__ void normalise(kp_layernorm_args args)
{
    const int64_t first = blockIdx.x * args.width;
    const auto width = static_cast<float>(args.width);
    float sum = 0;
    for (int64_t i = threadIdx.x; i < args.width; i += 32)
        sum += kp_load_any(args.x, args.dtype, first + i);
    const float mean = kp_warp_sum(sum) / width;

    float squares = 0;
    for (int64_t i = threadIdx.x; i < args.width; i += 32) {
        const float off = kp_load_any(args.x, args.dtype, first + i) - mean;
        squares += off * off;
    }
    const float factor = rsqrtf(kp_warp_sum(squares) / width + args.epsilon);

    for (int64_t i = threadIdx.x; i < args.width; i += 32) {
        const float normal = (kp_load_any(args.x, args.dtype, first + i) - mean) * factor;
        const float bias = args.biased ? kp_load_any(args.bias, args.weight_dtype, i) : 0;
        kp_store_any(args.y, args.dtype, first + i,
                     normal * kp_load_any(args.weight, args.weight_dtype, i) + bias);
    }
}

kp_status launch(const kp_layernorm_args *args, const kp_context *context)
{
    return kp_launch(normalise, args->n, 32, 0, context, *args);
}

} // namespace

KP_VARIANT(layernorm, .name = "plain", .summary = "A warp a row, in three passes", .tile = 32,
           .deterministic = true, .launch = launch, .baseline = true);
