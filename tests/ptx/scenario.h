/* An operation for kernels that check themselves: its variants do what they like in a zeroed
 * workspace, and then copy the input. */
#ifndef TESTS_PTX_SCENARIO_H
#define TESTS_PTX_SCENARIO_H

#include "kernproof/device.h"
#include "kernproof/operation.h"
#include "kernproof/reference.h"

#include <assert.h>

struct kp_scenario_args {
    int64_t n;
    const int32_t *in;
    int32_t *out;
};

namespace
{

constexpr int WORKSPACE_INTS = 1 << 16;

const kp_param params[] = {KP_SIZE(kp_scenario_args, n, 64, 64, 64, "values"), KP_END};
const kp_tensor tensors[] = {KP_INPUT(kp_scenario_args, in, KP_I32, "[n]"),
                             KP_OUTPUT(kp_scenario_args, out, KP_I32, "[n]"), KP_END};
const kp_case cases[] = {KP_CASE("only", KP_SMOKE, ""), KP_END};

kp_shape shape(const kp_scenario_args *args, int)
{
    return KP_SHAPE(args->n);
}

kp_truth copied(const kp_scenario_args *args, int, int64_t i)
{
    return kp_integer(static_cast<uint64_t>(args->in[i]));
}

size_t workspace(const kp_scenario_args *, const kp_context *)
{
    return WORKSPACE_INTS * sizeof(int);
}

#ifndef KP_EMU
using scenario = void(const kp_scenario_args *args, int *w, cudaStream_t stream);

template <scenario play>
kp_status launch(const kp_scenario_args *args, const kp_context *context)
{
    kp_zero(context->workspace, context->workspace_bytes, context);
    play(args, static_cast<int *>(context->workspace), context->stream);
    kp_copy(args->out, args->in, args->n * sizeof(int32_t), context);
    return cudaGetLastError();
}

template <auto kernel, int blocks, int threads>
void just(const kp_scenario_args *, int *w, cudaStream_t stream)
{
    kernel<<<blocks, threads, 0, stream>>>(w);
}
#endif

} // namespace

KP_OPERATION(scenario, .summary = "Copy, after a test", .params = params, .tensors = tensors,
             .cases = cases, .shape = shape);
KP_REFERENCE(scenario, .element = copied);

#define SCENARIO(variant, ...) \
    KP_VARIANT(scenario, .name = #variant, .workspace = workspace, .launch = launch<__VA_ARGS__>)

#endif
