/* An operation for the tests of costs: y = 2 x, and total is the sum of x. */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

struct kp_twice_args {
    int64_t n;
    const float *x;
    float *y, *total;
};

namespace
{

constexpr int BLOCK = 1024;

const kp_param params[] = {KP_SIZE(kp_twice_args, n, 4096, 4096, 4096, "values"), KP_END};
enum { X, Y, TOTAL };
const kp_tensor tensors[] = {KP_INPUT(kp_twice_args, x, KP_F32, "[n]"),
                             KP_OUTPUT(kp_twice_args, y, KP_F32, "[n]"),
                             KP_OUTPUT(kp_twice_args, total, KP_F32, "[1]"), KP_END};
const kp_case cases[] = {KP_CASE("small", KP_SMOKE, "n=4096"), KP_END};

kp_shape shape(const kp_twice_args *args, int tensor)
{
    return KP_SHAPE(tensor == TOTAL ? 1 : args->n);
}

kp_truth truth(const kp_twice_args *args, int tensor, int64_t index)
{
    if (tensor == Y)
        return kp_exact(2.0 * args->x[index]);
    kp_sum sum = kp_sum_start();
    for (int64_t i = 0; i < args->n; i++)
        kp_sum_add(&sum, kp_exact(args->x[i]));
    return kp_sum_total(&sum);
}

/* A thread takes four values, and n is a multiple of a block's. */
template <void (*Kernel)(kp_twice_args), int Block = BLOCK>
kp_status launch(const kp_twice_args *args, const kp_context *context)
{
    KP_TRY(kp_zero(args->total, sizeof(float), context));
    return kp_launch(Kernel, args->n / (4 * Block), Block, 0, context, *args);
}

} // namespace

KP_OPERATION(twice, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(twice, .k = 4, .element = truth);
