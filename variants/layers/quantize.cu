/* quantize/plain: a warp quantises one row, in two passes.
 * Idea:     the greatest magnitude first, merged by shuffles; then each value over the scale.
 * Accepts:  any shape and type.
 * Rounding: two divisions in fp32, then to nearest.
 * Weakness: it reads a row twice, a value at a time. It is there to be compared with.
 */
#include "kernels/layers/layers.h"
#include "kernproof/device/any_type.h"

namespace
{

__global__ void quantize(kp_quantize_args args, float top)
{
    const int64_t first = blockIdx.x * args.width;
    float greatest = 0;
    for (int64_t i = first + threadIdx.x; i < first + args.width; i += 32)
        greatest = fmaxf(greatest, fabsf(kp_load_any(args.x, args.dtype, i)));
    for (int step = 16; step > 0; step /= 2)
        greatest = fmaxf(greatest, __shfl_xor_sync(KP_ALL_LANES, greatest, step));

    const float scale = greatest / top;
    if (threadIdx.x == 0)
        args.scale[blockIdx.x] = scale;
    for (int64_t i = first + threadIdx.x; i < first + args.width; i += 32)
        kp_store_any(args.values, args.out_dtype, i,
                     scale > 0 ? kp_load_any(args.x, args.dtype, i) / scale : 0);
}

kp_status launch(const kp_quantize_args *args, const kp_context *context)
{
    const float top = args->out_dtype == KP_I8 ? 127 : args->out_dtype == KP_E4M3 ? 448 : 57344;
    return kp_launch(quantize, args->n, 32, 0, context, *args, top);
}

} // namespace

KP_VARIANT(quantize, .name = "plain", .summary = "A warp a row, in two passes", .tile = 32,
           .deterministic = true, .launch = launch, .baseline = true);
