/* splat_backward/per_gaussian: a warp sums one Gaussian's gradients over its box.
 * Idea:     in naive, a thread visits every pixel. Here a warp visits only the box outside which
 *           its Gaussian is too faint, or past the window, and sums the moments of gradients.h.
 *           Nothing is binned.
 * Accepts:  f32, up to 2^30 Gaussians, any image and any alignment. It needs no workspace.
 * Rounding: the exponent is a sum of two squares. Sums are added in a fixed order, so reruns agree
 *           bit for bit.
 * Weakness: every pair loads its pixel, mostly from L2, and each channel repeats the exponentials.
 *           A huge Gaussian keeps one warp busy for long.
 */
#include "variants/splat/common/gradients.h"

namespace
{

constexpr int BLOCK = 128;

__global__ void sum_gaussians(splat_scene scene, const float *grad_image, gradient_tensors out)
{
    const int64_t index = kp_thread_index() / 32;
    if (index >= scene.n)
        return;
    const gaussian g(scene, index);
    const pixel_box box = box_of(scene, g);
    const auto shape = record_of<1>(scene, g);
    const int lane = static_cast<int>(threadIdx.x % 32);

    float sums[SUM_COLOR] = {};
    for (int c = 0; c < scene.channels; c++) {
        const float color = static_cast<const float *>(scene.colors)[index * scene.channels + c];
        float by_color = 0;
        /* The warp covers 8 x 4 pixels at a time. */
        for (int64_t row = int64_t{box.top} + lane / 8; row <= box.bottom; row += 4)
            for (int64_t column = int64_t{box.left} + lane % 8; column <= box.right; column += 8) {
                const float dx = scene.x.offset(g.x, static_cast<int>(column));
                const float dy = scene.y.offset(g.y, static_cast<int>(row));
                const float t = shape.t_by_x * dx + shape.t_by_y * dy;
                const float v = shape.v_by_y * dy;
                const float grad = grad_image[(row * scene.x.size + column) * scene.channels + c];
                const float weighted = kp_exp2(-(t * t + v * v)) * grad;
                const float m = weighted * color;
                by_color += weighted;
                sums[SUM_T] += m * t;
                sums[SUM_V] += m * v;
                sums[SUM_TT] += m * t * t;
                sums[SUM_TV] += m * t * v;
                sums[SUM_VV] += m * v * v;
            }
        by_color = kp_warp_sum(by_color);
        if (lane == 0)
            out.colors[index * scene.channels + c] = by_color;
    }
    for (float &sum : sums)
        sum = kp_warp_sum(sum);
    if (lane > 0)
        return;

    float by_sigma[3] = {};
    float by_centre[2] = {};
    if (!box.empty())
        shape_gradients(scene, g, sums, by_sigma, by_centre);
    for (int i = 0; i < 3; i++)
        out.sigmas[3 * index + i] = by_sigma[i];
    for (int i = 0; i < 2; i++)
        out.coords[2 * index + i] = by_centre[i];
}

const char *refuses(const kp_splat_args *args, const kp_context *)
{
    if (args->dtype != KP_F32)
        return "it reads fp32 only";
    return args->n > 1 << 30 ? "its 32-bit count ends at 2^30 Gaussians" : nullptr;
}

kp_status launch(const kp_splat_args *args, const kp_context *context)
{
    return kp_launch(sum_gaussians, kp_ceil_div(32 * args->n, BLOCK), BLOCK, 0, context,
                     scene_of(args, FULL_REACH), static_cast<const float *>(args->grad_image),
                     gradient_tensors{args->grad_sigmas, args->grad_coords, args->grad_colors});
}

} // namespace

KP_VARIANT(splat_backward, .name = "per_gaussian",
           .summary = "a warp sums one Gaussian over its box", .improves_on = "naive",
           .deterministic = true, .refuses = refuses, .launch = launch);
