/* An integer output whose contract leaves its second half open, as a compaction's does. */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

#include <time.h>

struct kp_front_args {
    int64_t n;
    int32_t *places;
};

namespace
{

const kp_param params[] = {KP_SIZE(kp_front_args, n, 100, 1, 1000, "places"), KP_END};
const kp_tensor tensors[] = {KP_OUTPUT(kp_front_args, places, KP_I32, "[n]"), KP_END};
const kp_case cases[] = {KP_CASE("small", KP_SMOKE, "n=100"), KP_END};

kp_shape shape(const kp_front_args *args, int /* tensor */)
{
    return KP_SHAPE(args->n);
}

kp_truth true_place(const kp_front_args *args, int /* tensor */, int64_t i)
{
    return i < args->n / 2 ? kp_integer(i) : kp_bounded(0, 0, HUGE_VAL);
}

__global__ void number(int32_t *places, int64_t count)
{
    for (int32_t i = 0; i < count; i++)
        places[i] = i;
}

template <int Missing>
kp_status launch(const kp_front_args *args, const kp_context *context)
{
    return kp_launch(number, 1, 1, 0, context, args->places, args->n / 2 - Missing);
}

/* Wrong at its case's size. At a smaller one it stalls, until long after any test has given up. */
kp_status stalls(const kp_front_args *args, const kp_context *context)
{
    for (const time_t start = time(nullptr); args->n == 1 && time(nullptr) - start < 600;)
        continue;
    return launch<1>(args, context);
}

} // namespace

KP_OPERATION(front, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(front, .element = true_place);
KP_VARIANT(front, .name = "honest", .launch = launch<0>);
KP_VARIANT(front, .name = "one_short", .launch = launch<1>);
KP_VARIANT(front, .name = "stalls", .launch = stalls);
