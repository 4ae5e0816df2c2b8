/* Chains of dependent reads from a table that fits in L2. Their time is the latency of wherever the
 * table lies, and two of the variants ask L2 to keep it. */
#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

struct kp_follow_args {
    int64_t n;
    const uint32_t *links;
    uint32_t *last;
};

namespace
{

constexpr uint32_t LINKS = 1 << 21;
constexpr int STEPS = 200;

const kp_param params[] = {KP_SIZE(kp_follow_args, n, 32, 1, 1024, "chains"), KP_END};
const kp_tensor tensors[] = {KP_INPUT(kp_follow_args, links, KP_U32, "[2^21]"),
                             KP_OUTPUT(kp_follow_args, last, KP_U32, "[n]"), KP_END};
const kp_case cases[] = {KP_CASE("chains", KP_SMOKE | KP_STANDARD, "n=32"), KP_END};

kp_shape shape(const kp_follow_args *args, int tensor)
{
    return KP_SHAPE(tensor == 0 ? LINKS : args->n);
}

kp_truth true_end(const kp_follow_args *args, int /* tensor */, int64_t i)
{
    uint32_t at = i;
    for (int step = 0; step < STEPS; step++)
        at = args->links[at % LINKS] + step;
    return kp_integer(at);
}

template <bool EvictLast>
__device__ uint32_t read_link(const uint32_t *link)
{
#if KP_DEVICE_SM >= 80
    if constexpr (EvictLast) {
        uint32_t next;
        asm("{ .reg .b64 p; createpolicy.fractional.L2::evict_last.b64 p, 1.0;"
            "ld.global.L2::cache_hint.u32 %0, [%1], p; }"
            : "=r"(next)
            : "l"(link));
        return next;
    } else
#endif
        return *link;
}

template <bool EvictLast>
__global__ void follow(kp_follow_args args)
{
    uint32_t at = blockIdx.x;
    for (int step = 0; step < STEPS; step++)
        at = read_link<EvictLast>(args.links + at % LINKS) + step;
    args.last[blockIdx.x] = at;
}

template <bool EvictLast>
kp_status launch(const kp_follow_args *args, const kp_context *context)
{
    return kp_launch(follow<EvictLast>, args->n, 1, 0, context, *args);
}

#ifdef __CUDACC__
kp_status window(const kp_follow_args *args, const kp_context *context)
{
    cudaStreamAttrValue value = {};
    value.accessPolicyWindow = {const_cast<uint32_t *>(args->links), LINKS * sizeof(uint32_t), 1,
                                cudaAccessPropertyPersisting, cudaAccessPropertyNormal};
    KP_TRY(cudaStreamSetAttribute(context->stream, cudaStreamAttributeAccessPolicyWindow, &value));
    return launch<false>(args, context);
}
#endif

} // namespace

KP_OPERATION(follow, .params = params, .tensors = tensors, .cases = cases, .shape = shape);
KP_REFERENCE(follow, .element = true_end);
KP_VARIANT(follow, .name = "plain", .launch = launch<false>);
KP_VARIANT(follow, .name = "evict_last", .min_sm = 80, .launch = launch<true>);
#ifdef __CUDACC__
KP_VARIANT(follow, .name = "window", .min_sm = 80, .launch = window);
#endif
