/* A check on the timer: a kernel that waits for a known time. Its median should be that time plus
 * the empty launch.
 *
 *     kernproof run --plugin examples/spin/spin.cu --op spin
 */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

struct kp_spin_args {
    int32_t us;
    int32_t *waited;
};

namespace
{

const kp_param params[] = {KP_INTEGER(kp_spin_args, us, 20, 0, 1000000, "microseconds to wait"),
                           KP_END};
const kp_tensor tensors[] = {KP_OUTPUT(kp_spin_args, waited, KP_I32, "[1]: us again"), KP_END};
const kp_case cases[] = {KP_CASE("known", KP_SMOKE | KP_STANDARD, "us=0,20,200"), KP_END};

kp_shape shape(const kp_spin_args * /* args */, int /* tensor */)
{
    return KP_SHAPE(1);
}

kp_truth truth(const kp_spin_args *args, int /* tensor */, int64_t /* index */)
{
    return kp_integer(args->us);
}

__global__ void spin(kp_spin_args args)
{
    const uint64_t end = kp_nanoseconds() + uint64_t{1000} * args.us;
    /* Stored first, so that its way to a cold memory is not added to the wait. */
    *static_cast<volatile int32_t *>(args.waited) = args.us;
    while (kp_nanoseconds() < end)
        continue;
}

kp_status launch(const kp_spin_args *args, const kp_context *context)
{
    return kp_launch(spin, 1, 1, 0, context, *args);
}

} // namespace

KP_OPERATION(spin, .summary = "Wait for a known time", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape);
KP_REFERENCE(spin, .element = truth);
KP_VARIANT(spin, .name = "clock", .deterministic = true, .launch = launch);
