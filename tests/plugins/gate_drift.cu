/* A copy whose accuracy depends on files in the working folder, which each process reads once:
 *   drifts       it is much less accurate, but passes
 *   drifts-once  the same, and the file is removed
 *   breaks-next  once drifts-once is gone, it fails
 */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
    int64_t n;
    const float *x;
    float *y;
} kp_drift_args;

namespace
{

float read_gain()
{
    if (remove("drifts-once") == 0 || access("drifts", F_OK) == 0)
        return 1 + 0x1p-20F;
    return access("breaks-next", F_OK) == 0 ? 2 : 1;
}

__global__ void scale(kp_drift_args args, float gain)
{
    if (kp_thread_index() < args.n)
        args.y[kp_thread_index()] = gain * args.x[kp_thread_index()];
}

template <bool Drifts>
kp_status launch(const kp_drift_args *args, const kp_context *context)
{
    static const float gain = Drifts ? read_gain() : 1;
    return kp_launch(scale, kp_ceil_div(args->n, 64), 64, 0, context, *args, gain);
}

kp_shape shape(const kp_drift_args *args, int)
{
    return KP_SHAPE(args->n);
}

kp_truth copied(const kp_drift_args *args, int, int64_t index)
{
    return kp_rounded(args->x[index]);
}

const kp_param params[] = {KP_SIZE(kp_drift_args, n, 1000, 1, 1 << 20, "values"), KP_END};
const kp_tensor tensors[] = {KP_INPUT(kp_drift_args, x, KP_F32, "[n]"),
                             KP_OUTPUT(kp_drift_args, y, KP_F32, "[n]"), KP_END};
const kp_case cases[] = {KP_CASE("small", KP_SMOKE, "n=500"),
                         KP_CASE("more", KP_SMOKE, "n=600,700"), KP_END};

} // namespace

KP_OPERATION(drift, .summary = "Copy floats", .params = params, .tensors = tensors, .cases = cases,
             .shape = shape);
KP_REFERENCE(drift, .k = 32, .element = copied);
KP_VARIANT(drift, .name = "steady", .launch = launch<false>);
KP_VARIANT(drift, .name = "moody", .launch = launch<true>);
