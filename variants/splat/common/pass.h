/* From a pass to a variant's callbacks. A pass is a struct template over the width of a group of
 * channels. Its constructor lays out the workspace, and its `launch` queues the kernels. */
#ifndef VARIANTS_SPLAT_COMMON_PASS_H
#define VARIANTS_SPLAT_COMMON_PASS_H

#include "variants/splat/common/bins.h"

namespace
{

template <template <int> class Pass>
size_t pass_workspace(const kp_splat_args *args, const kp_context *context)
{
    workspace_cursor cursor = {};
    if (group_width(args) == 3)
        static_cast<void>(Pass<3>(scene_of(args, FULL_REACH), context, &cursor));
    else
        static_cast<void>(Pass<4>(scene_of(args, FULL_REACH), context, &cursor));
    return cursor.used;
}

/* Pairs may be dropped beyond `reach` sigmas. */
template <template <int> class Pass>
kp_status launch_pass_within(float reach, const kp_splat_args *args, const kp_context *context)
{
    workspace_cursor cursor = {context->workspace, 0};
    return kp_with_int<3, 4>(group_width(args), [&](auto width) {
        return Pass<decltype(width)::value>(scene_of(args, reach), context, &cursor)
            .launch(args, context);
    });
}

template <template <int> class Pass>
kp_status launch_pass(const kp_splat_args *args, const kp_context *context)
{
    return launch_pass_within<Pass>(FULL_REACH, args, context);
}

} // namespace

#endif
