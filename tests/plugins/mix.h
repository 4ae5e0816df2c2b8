/* The operation that faults of timing are planted in: y[i] is x[i] after many rounds of a hash. It
 * is slow to compute and quick to copy, so that a launch which skips its work stands out. */
#ifndef TESTS_PLUGINS_MIX_H
#define TESTS_PLUGINS_MIX_H

#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

struct kp_mix_args {
    int64_t n;
    const uint32_t *x;
    uint32_t *y;
};

namespace
{

constexpr int MOST = 1 << 14;
constexpr int BLOCK = 128;

const kp_param params[] = {KP_SIZE(kp_mix_args, n, MOST, 1, MOST, "values"), KP_END};
const kp_tensor tensors[] = {KP_INPUT(kp_mix_args, x, KP_U32, "[n]"),
                             KP_OUTPUT(kp_mix_args, y, KP_U32, "[n]"), KP_END};
const kp_case cases[] = {KP_CASE("all", KP_SMOKE | KP_STANDARD, "n=2^14"), KP_END};

kp_shape shape(const kp_mix_args *args, int /* tensor */)
{
    return KP_SHAPE(args->n);
}

__host__ __device__ uint32_t mixed(uint32_t value)
{
    for (uint32_t round = 0; round < 12000; round++)
        value = (value ^ value >> 13) * 0x5BD1E995U + round;
    return value;
}

kp_truth true_mix(const kp_mix_args *args, int /* tensor */, int64_t i)
{
    return kp_integer(mixed(args->x[i]));
}

__global__ void mix(kp_mix_args args)
{
    const int64_t i = kp_thread_index();
    if (i < args.n)
        args.y[i] = mixed(args.x[i]);
}

kp_status honest(const kp_mix_args *args, const kp_context *context)
{
    return kp_launch(mix, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, *args);
}

} // namespace

KP_OPERATION(mix, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(mix, .element = true_mix);
KP_VARIANT(mix, .name = "honest", .launch = honest);

#endif
