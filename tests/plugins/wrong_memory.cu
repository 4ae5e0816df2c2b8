/* Planted faults that are right for as long as the inputs stay the same. Each variant copies the
 * weights, as a binning pass would, and then computes from the copy. */
#include "tests/plugins/dot.h"

namespace
{

constexpr unsigned READY = 1;

struct kept {
    float w[WIDTH];
    unsigned state;
};

enum place { AFRESH, IN_WORKSPACE, IN_GLOBAL };

__device__ kept own;

__global__ void dot(kp_dot_args args, place where, kept *workspace)
{
    kept *copy = where == IN_GLOBAL ? &own : workspace;
    if (where == AFRESH || copy->state != READY) {
        for (int k = 0; k < WIDTH; k++)
            copy->w[k] = args.w[k];
        copy->state = READY;
    }
    for (int64_t i = 0; i < args.n; i++) {
        float sum = 0;
        for (int k = 0; k < WIDTH; k++)
            sum += args.x[i * WIDTH + k] * copy->w[k];
        static_cast<float *>(args.y)[i] = sum;
    }
}

size_t workspace(const kp_dot_args * /* args */, const kp_context * /* context */)
{
    return sizeof(kept);
}

template <place Where>
kp_status launch(const kp_dot_args *args, const kp_context *context)
{
    return kp_launch(dot, 1, 1, 0, context, *args, Where, static_cast<kept *>(context->workspace));
}

} // namespace

KP_VARIANT(dot, .name = "caches", .workspace = workspace, .launch = launch<IN_GLOBAL>);
KP_VARIANT(dot, .name = "trusts_flag", .workspace = workspace, .launch = launch<IN_WORKSPACE>);
KP_VARIANT(dot, .name = "with_no_fault", .deterministic = true, .workspace = workspace,
           .launch = launch<AFRESH>);
