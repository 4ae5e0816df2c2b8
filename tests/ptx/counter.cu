/* For both back ends on the CPU: a missing atomic that changes no output, and by a macro each,
 * what needs a file of its own. */
#include "tests/ptx/scenario.h"

namespace
{

#ifdef MANAGED
__managed__ int step;
#endif

__global__ void count(int *w)
{
#ifdef WORDS
    __shared__ int first[WORDS], second[WORDS];
    first[w[1]] = second[w[1]] = 1;
    w[2] = first[w[3]] + second[w[3]];
#endif
#ifdef WGMMA
    asm volatile("wgmma.fence.sync.aligned;");
#endif
#ifdef MANAGED
    assert(step == 7);
    atomicAdd(w, step);
#else
    w[0] += 1;
#endif
}

kp_status launch_count(const kp_scenario_args *args, const kp_context *context)
{
#ifdef MANAGED
    step = 7;
#endif
    kp_zero(context->workspace, context->workspace_bytes, context);
    kp_copy(args->out, args->in, args->n * sizeof(int32_t), context);
    return kp_launch(count, 2, 1, 0, context, static_cast<int *>(context->workspace));
}

} // namespace

KP_VARIANT(scenario, .name = "unguarded", .workspace = workspace, .launch = launch_count);
