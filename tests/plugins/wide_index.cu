/* An index that wraps at 32 bits. out[i] is a digit of its own index, counted from `first`: so the
 * fault shows in a small case as well as in one of 4 GiB. */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

struct kp_digits_args {
    int64_t n, first;
    uint8_t *out;
};

namespace
{

constexpr int BLOCK = 256;
constexpr int BASE = 101;

const kp_param params[] = {KP_SIZE(kp_digits_args, n, 1000, 0, KP_MAX_COUNT, "digits"),
                           KP_INTEGER(kp_digits_args, first, 0, 0, KP_MAX_COUNT, "the first index"),
                           KP_END};
const kp_tensor tensors[] = {KP_OUTPUT(kp_digits_args, out, KP_U8, "[n]"), KP_END};
const kp_case cases[] = {KP_CASE("small", KP_SMOKE, "n=1000"),
                         KP_CASE("late", KP_EDGE, "first=4294967000"),
                         KP_CASE("huge", KP_BIG_EDGE, "n=4294968296"), KP_END};

kp_shape shape(const kp_digits_args *args, int /* tensor */)
{
    return KP_SHAPE(args->n);
}

kp_truth true_digit(const kp_digits_args *args, int /* tensor */, int64_t i)
{
    return kp_integer((args->first + i) % BASE);
}

template <typename Index>
__global__ void digits(kp_digits_args args)
{
    const auto i = static_cast<Index>(kp_thread_index());
    if (static_cast<int64_t>(i) < args.n)
        args.out[i] = static_cast<uint8_t>(static_cast<Index>(args.first + i) % BASE);
}

template <typename Index>
kp_status launch(const kp_digits_args *args, const kp_context *context)
{
    return kp_launch(digits<Index>, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, *args);
}

} // namespace

KP_OPERATION(digits, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(digits, .element = true_digit);
KP_VARIANT(digits, .name = "narrow", .launch = launch<uint32_t>);
KP_VARIANT(digits, .name = "wide", .launch = launch<uint64_t>);
