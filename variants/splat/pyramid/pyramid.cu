/* splat/pyramid: broad Gaussians are drawn on coarser grids, which a filter then adds to the image.
 * Idea:     patches spends 100 sigma^2 pairs on a Gaussian, however smooth it is. Here one of 4.2
 *           pixels or more is drawn on every second pixel of every second row, and one of 8.4 on
 *           every fourth (levels.h), by the kernels of patches.cu. A Gaussian filter gives it back
 *           its width (merge.h). The backward pass is the transpose of that (restrict.h).
 * Accepts:  as patches, but images of 16 pixels or more each way, and two thirds as many pixels.
 * The workspace is that of patches, and a float for each channel of each node (a third as many as
 * pixels, and a border) and, forward, of each pixel. Rounding: as patches. Sampling adds a relative
 * error under 2^-23 to each weight, in its tails too. Weakness: where few Gaussians are broad, or
 * the window cuts them, the filter is a pass over the image for nothing. Going backward, a gradient
 * that lies in one row or column makes the Gaussians that are centred on it slow (gradients.h).
 */
#include "variants/splat/common/patches/backward.h"
#include "variants/splat/common/patches/forward.h"
#include "variants/splat/pyramid/gradients.h"
#include "variants/splat/pyramid/merge.h"
#include "variants/splat/pyramid/restrict.h"

namespace
{

constexpr int LEAST_SIDE = 16;

int in_whole_regions(int64_t size)
{
    return static_cast<int>(kp_ceil_div(size, REGION) * REGION);
}

image_axis node_axis(image_axis pixels, int level)
{
    const auto step = static_cast<float>(1 << level);
    return {(in_whole_regions(pixels.size) >> level) + TAPS - 1, pixels.scale / step,
            pixels.middle / step + APRON};
}

/* Going forward the image's own level is kept in fp32 too, so that the image is rounded once. */
pyramid_canvas place_layers(const kp_splat_args *args, bool forward, workspace_cursor *cursor)
{
    pyramid_canvas canvas = {patch_scene(args), {image_layer(args)}, {}, forward};
    for (int level = forward ? 0 : 1; level < LEVELS; level++) {
        splat_scene scene = canvas.given;
        scene.dtype = KP_F32;
        if (level > 0) {
            scene.x = node_axis(scene.x, level);
            scene.y = node_axis(scene.y, level);
            scene.reach = COARSE_REACH;
            scene.dmax = INFINITY;
        }
        float *values = cursor->take<float>(int64_t{scene.x.size} * scene.y.size * scene.channels);
        canvas.layers[level] = {scene, values, false, values};
    }
    canvas.last_corner =
        make_int2(in_whole_regions(canvas.layers[1].scene.x.size), in_whole_regions(args->height));
    return canvas;
}

int2 size_of(const pyramid_canvas &canvas)
{
    return make_int2(
        std::max(canvas.given.x.size, canvas.last_corner.x + canvas.layers[2].scene.x.size),
        canvas.last_corner.y + canvas.layers[1].scene.y.size);
}

const char *refuses(const kp_splat_args *args, const kp_context *context)
{
    if (std::min(args->width, args->height) < LEAST_SIDE)
        return "a coarse grid saves nothing on an image under 16 pixels wide or high";
    workspace_cursor cursor = {};
    return canvas_refuses(args, size_of(place_layers(args, false, &cursor)), context->device);
}

template <bool Forward>
size_t workspace(const kp_splat_args *args, const kp_context *context)
{
    workspace_cursor cursor = {};
    const pyramid_canvas canvas = place_layers(args, Forward, &cursor);
    (Forward ? forward_bins : backward_bins<LEAST_SHARING_CHUNK>)(canvas.given, size_of(canvas),
                                                                  context->device, &cursor);
    return cursor.used;
}

kp_status launch_forward(const kp_splat_args *args, const kp_context *context)
{
    workspace_cursor cursor = {context->workspace, 0};
    const pyramid_canvas canvas = place_layers(args, true, &cursor);
    KP_TRY(draw_canvas(
        canvas, forward_bins(canvas.given, size_of(canvas), context->device, &cursor), context));
    return launch_merge(canvas, args, context);
}

kp_status launch_backward(const kp_splat_args *args, const kp_context *context)
{
    workspace_cursor cursor = {context->workspace, 0};
    const pyramid_canvas canvas = place_layers(args, false, &cursor);
    const region_bins bins =
        backward_bins<LEAST_SHARING_CHUNK>(canvas.given, size_of(canvas), context->device, &cursor);
    KP_TRY(launch_binning(canvas, bins, context));
    KP_TRY(launch_restriction(canvas, context));
    return sum_canvas<pyramid_gradient_map>(canvas, bins, args, context);
}

} // namespace

KP_VARIANT(splat_forward, .name = "pyramid",
           .summary = "broad Gaussians are drawn on coarser grids", .improves_on = "patches",
           .refuses = refuses, .workspace = workspace<true>, .launch = launch_forward);
KP_VARIANT(splat_backward, .name = "pyramid",
           .summary = "broad Gaussians are summed on coarser grids", .improves_on = "patches",
           .refuses = refuses, .workspace = workspace<false>, .launch = launch_backward);
