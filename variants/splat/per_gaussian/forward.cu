/* splat_forward/per_gaussian: a warp draws one Gaussian, and adds it to the image with atomics.
 * Idea:     in naive, every pixel meets every Gaussian. Here a warp visits only the box outside
 *           which its Gaussian is too faint, or past the window. Nothing is binned.
 * Accepts:  f32, up to 2^30 Gaussians, any image and any alignment. It needs no workspace.
 * Rounding: the exponent is a sum of two squares. Atomics decide the order of the sums, so reruns
 *           differ in their last bits.
 * Weakness: an atomic for every pair and channel. A huge Gaussian keeps one warp busy for long.
 */
#include "variants/splat/common/gaussian.h"

namespace
{

constexpr int BLOCK = 128;

__global__ void draw_gaussians(splat_scene scene, float *image)
{
    const int64_t index = kp_thread_index() / 32;
    if (index >= scene.n)
        return;
    const gaussian g(scene, index);
    const pixel_box box = box_of(scene, g);
    if (box.empty())
        return;
    const auto shape = record_of<1>(scene, g);
    const float *color = static_cast<const float *>(scene.colors) + index * scene.channels;

    /* The warp covers 8 x 4 pixels at a time. */
    const int lane = static_cast<int>(threadIdx.x % 32);
    for (int row = box.top + lane / 8; row <= box.bottom; row += 4)
        for (int column = box.left + lane % 8; column <= box.right; column += 8) {
            const float dx = scene.x.offset(g.x, column);
            const float dy = scene.y.offset(g.y, row);
            const float t = shape.t_by_x * dx + shape.t_by_y * dy;
            const float v = shape.v_by_y * dy;
            const float weight = kp_exp2(-(t * t + v * v));
            float *pixel = image + (int64_t{row} * scene.x.size + column) * scene.channels;
            for (int c = 0; c < scene.channels; c++)
                atomicAdd(&pixel[c], weight * color[c]);
        }
}

const char *refuses(const kp_splat_args *args, const kp_context *)
{
    if (args->dtype != KP_F32)
        return "it sums in the image itself, which 16 bits would round too often";
    return args->n > 1 << 30 ? "its 32-bit count ends at 2^30 Gaussians" : nullptr;
}

kp_status launch(const kp_splat_args *args, const kp_context *context)
{
    if (!args->accumulate)
        KP_TRY(kp_zero(args->image, args->height * args->width * args->channels * sizeof(float),
                       context));
    return kp_launch(draw_gaussians, kp_ceil_div(32 * args->n, BLOCK), BLOCK, 0, context,
                     scene_of(args, FULL_REACH), static_cast<float *>(args->image));
}

} // namespace

KP_VARIANT(splat_forward, .name = "per_gaussian",
           .summary = "a warp adds one Gaussian to the image", .improves_on = "naive",
           .refuses = refuses, .launch = launch);
