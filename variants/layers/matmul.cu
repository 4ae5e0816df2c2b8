/* matmul/plain: a thread computes one element of c.
 * Idea:     a warp takes neighbouring columns, so its loads of b are coalesced and those of a are
 *           one broadcast.
 * Accepts:  any shape and type.
 * Rounding: a serial sum in fp32.
 * Weakness: no tiles and no tensor cores. It is there to be compared with.
 */
#include "kernels/layers/layers.h"
#include "kernproof/device/any_type.h"

namespace
{

constexpr int BLOCK = 256;

__global__ void multiply(kp_matmul_args args)
{
    const int64_t index = kp_thread_index();
    if (index >= args.m * args.n)
        return;
    const int64_t row = index / args.n;
    const int64_t column = index % args.n;
    float sum = 0;
    for (int64_t i = 0; i < args.k; i++)
        sum += kp_load_any(args.a, args.dtype, row * args.k + i) *
               kp_load_any(args.b, args.b_dtype, i * args.n + column);
    const float kept = args.beta == 0 ? 0 : args.beta * kp_load_any(args.c, args.out_dtype, index);
    kp_store_any(args.c, args.out_dtype, index, args.alpha * sum + kept);
}

kp_status launch(const kp_matmul_args *args, const kp_context *context)
{
    return kp_launch(multiply, kp_ceil_div(args->m * args->n, BLOCK), BLOCK, 0, context, *args);
}

} // namespace

KP_VARIANT(matmul, .name = "plain", .summary = "A thread an element", .tile = 32,
           .deterministic = true, .launch = launch, .baseline = true);
