/* y = x * x in f16, for audits: with a variant that is wrong on one input alone, and a twin
 * operation whose reference is so vague that zeros pass. */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

struct kp_square_args {
    int64_t n;
    const void *x;
    void *y;
};
using kp_vague_args = kp_square_args;

namespace
{

const kp_param params[] = {KP_SIZE(kp_square_args, n, 1000, 0, KP_MAX_COUNT, "values"), KP_END};
const kp_tensor tensors[] = {KP_INPUT(kp_square_args, x, KP_F16, "[n]"),
                             KP_OUTPUT(kp_square_args, y, KP_F16, "[n]"), KP_END};
const kp_case cases[] = {KP_CASE("small", KP_SMOKE, "n=1000"), KP_END};

kp_shape shape(const kp_square_args *args, int /* tensor */)
{
    return KP_SHAPE(args->n);
}

template <int Slack>
kp_truth truth(const kp_square_args *args, int /* tensor */, int64_t i)
{
    const kp_truth x = kp_exact(kp_read(args->x, KP_F16, i));
    kp_truth square = kp_mul(x, x);
    square.slack = Slack;
    return square;
}

__global__ void square(kp_square_args args, float gain, float spoiled)
{
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    const float x = kp_widen(static_cast<const kp_f16 *>(args.x)[i]);
    static_cast<kp_f16 *>(args.y)[i] = kp_narrow<kp_f16>(x == spoiled ? 1 : gain * x * x);
}

template <int Gain, bool Spoiled>
kp_status launch(const kp_square_args *args, const kp_context *context)
{
    return kp_launch(square, kp_ceil_div(args->n, 128), 128, 0, context, *args,
                     static_cast<float>(Gain), Spoiled ? -37.03125F : NAN);
}

} // namespace

KP_OPERATION(square, .params = params, .tensors = tensors, .cases = cases, .shape = shape,
             .one_argument = true);
KP_REFERENCE(square, .k = 1, .element = truth<0>);
KP_VARIANT(square, .name = "right", .launch = launch<1, false>);
KP_VARIANT(square, .name = "one_input", .launch = launch<1, true>);

KP_OPERATION(vague, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(vague, .k = 1, .element = truth<2>);
KP_VARIANT(vague, .name = "zeros", .launch = launch<0, false>);
