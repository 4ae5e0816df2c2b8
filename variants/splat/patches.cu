/* splat/patches: one lane evaluates one Gaussian on a patch of 4 x 4 pixels.
 * Idea:     tiled spends 64 pairs wherever an ellipse touches a tile, and five launches before the
 *           first. Here one launch lists the Gaussians of each 32 x 32 region (binning.h) and
 *           splits the crowded regions (schedule.h). A block then stages a region's Gaussians in
 *           shared memory, each with a mask of the patches that it touches (staging.h), and deals
 *           the (Gaussian, patch) items evenly to its lanes (forward.h, backward.h). These are
 *           in common/patches/, since pyramid draws with them too.
 * Accepts:  1 to 16 channels and pointers of any alignment, as far as shared memory holds a counter
 *           for each region beside a chunk's lists: on an H100, 47 million pixels or 11 million
 *           Gaussians. The workspace is 64 bytes a Gaussian (96 backward), 2 KiB a region, and up
 *           to 5 MB; every three channels after the first add 32 (64) a Gaussian and, forward,
 *           2.5 MB.
 * Rounding: the exponent is a sum of two squares. Moments are taken along the axes, which costs up
 *           to 8 bits at |rho| = 0.998; past that they are not (moments.h). Atomics decide the
 *           order of the sums, so reruns differ in their last bits.
 * Weakness: every three channels are a pass. A long thin Gaussian is staged by every region of its
 *           box. A region's patches are drawn four lanes each, however few of them are touched.
 */
#include "variants/splat/common/patches/backward.h"
#include "variants/splat/common/patches/forward.h"

namespace
{

int2 image_size(const kp_splat_args *args)
{
    return make_int2(static_cast<int>(args->width), static_cast<int>(args->height));
}

const char *refuses(const kp_splat_args *args, const kp_context *context)
{
    return canvas_refuses(args, image_size(args), context->device);
}

template <auto Bins>
size_t workspace(const kp_splat_args *args, const kp_context *context)
{
    workspace_cursor cursor = {};
    Bins(patch_scene(args), image_size(args), context->device, &cursor);
    return cursor.used;
}

kp_status launch_forward(const kp_splat_args *args, const kp_context *context)
{
    const image_canvas canvas = {image_layer(args)};
    workspace_cursor cursor = {context->workspace, 0};
    return draw_canvas(
        canvas, forward_bins(canvas.scene(), image_size(args), context->device, &cursor), context);
}

kp_status launch_backward(const kp_splat_args *args, const kp_context *context)
{
    const image_canvas canvas = {image_layer(args)};
    workspace_cursor cursor = {context->workspace, 0};
    const region_bins bins =
        backward_bins<LEAST_CHUNK>(canvas.scene(), image_size(args), context->device, &cursor);
    KP_TRY(launch_binning(canvas, bins, context));
    return sum_canvas<gradient_map>(canvas, bins, args, context);
}

} // namespace

KP_VARIANT(splat_forward, .name = "patches",
           .summary = "a lane draws the Gaussians that touch 4 x 4 pixels", .improves_on = "tiled",
           .refuses = refuses, .workspace = workspace<forward_bins>, .launch = launch_forward);
KP_VARIANT(splat_backward, .name = "patches",
           .summary = "a lane sums a Gaussian over its 4 x 4 patches", .improves_on = "tiled",
           .refuses = refuses, .workspace = workspace<backward_bins<LEAST_CHUNK>>,
           .launch = launch_backward);
