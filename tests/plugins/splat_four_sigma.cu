/* The real tiled splatting kernels, told to keep only what lies within 4 sigma. */
#include "variants/splat/common/pass.h"
#include "variants/splat/tiled/backward.h"
#include "variants/splat/tiled/forward.h"

namespace
{

template <template <int> class Pass>
kp_status launch(const kp_splat_args *args, const kp_context *context)
{
    return launch_pass_within<Pass>(4, args, context);
}

} // namespace

KP_VARIANT(splat_forward, .name = "four_sigma", .knobs = tiled_knobs,
           .workspace = pass_workspace<tiled_forward>, .launch = launch<tiled_forward>);
KP_VARIANT(splat_backward, .name = "four_sigma", .knobs = tiled_knobs,
           .workspace = pass_workspace<tiled_backward>, .launch = launch<tiled_backward>);
