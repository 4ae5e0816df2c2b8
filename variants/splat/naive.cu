/* splat/naive: every pixel meets every Gaussian.
 * Idea:     the baseline, after the first CUDA splatter of GSASR. Forward, a thread owns a pixel,
 *           walks all the Gaussians and adds to global memory. Backward, a thread owns a Gaussian
 *           and walks all the pixels. As in the source, blocks have 16 threads, there is a block
 *           for every pixel or Gaussian, so that 15 in 16 have nothing to do, and some constants
 *           are doubles.
 * Accepts:  f32, sizes that fit its 32-bit indices, up to 2^40 pairs, and backward 3 channels.
 * Rounding: the expanded quadratic form, and one serial sum for each output.
 * Weakness: the work is pixels times Gaussians, however small they are.
 */
#include "kernels/splat/splat.h"
#include "kernproof/device.h"

#include <math.h>

namespace
{

constexpr int BLOCK = 16;

struct sizes {
    int n, height, width, channels;
};

__device__ float position(int pixel, int size)
{
    return static_cast<float>(2.0 * pixel / (size - 1) - 1.0);
}

/* One thread's fp32 value, divided in fp64. */
__device__ float divide(double top, float bottom)
{
    return static_cast<float>(top / bottom);
}

__global__ void forward(const float *sigmas, const float *coords, const float *colors, float *image,
                        sizes size, float dmax)
{
    const int pixel = static_cast<int>(blockIdx.x * BLOCK + threadIdx.x);
    if (pixel / size.width >= size.height)
        return;
    const float px = position(pixel % size.width, size.width);
    const float py = position(pixel / size.width, size.height);
    for (int g = 0; g < size.n; g++) {
        const float rho = sigmas[3 * g + 2];
        const float per_sx = divide(1, sigmas[3 * g]);
        const float per_sy = divide(1, sigmas[3 * g + 1]);
        const float stretch = divide(1, 1 - rho * rho);
        const float dx = px - coords[2 * g];
        const float dy = py - coords[2 * g + 1];
        if (fabsf(dx) > dmax || fabsf(dy) > dmax)
            continue;
        const float form = per_sx * per_sx * dx * dx - 2 * rho * dx * dy * per_sx * per_sy +
                           dy * dy * per_sy * per_sy;
        const float weight = expf(static_cast<float>(form * (-stretch / 2.0)));
        for (int c = 0; c < size.channels; c++)
            image[pixel * size.channels + c] += weight * colors[g * size.channels + c];
    }
}

__global__ void backward(const float *sigmas, const float *coords, const float *colors,
                         const float *grad_image, float *grad_sigmas, float *grad_coords,
                         float *grad_colors, sizes size)
{
    const int g = static_cast<int>(blockIdx.x * BLOCK + threadIdx.x);
    if (g >= size.n)
        return;
    const float sx = sigmas[3 * g];
    const float sy = sigmas[3 * g + 1];
    const float rho = sigmas[3 * g + 2];
    const float x = coords[2 * g];
    const float y = coords[2 * g + 1];
    const float color[3] = {colors[3 * g], colors[3 * g + 1], colors[3 * g + 2]};
    const float gain = divide(-0.5, 1 - rho * rho);
    const float xx = divide(1, sx * sx);
    const float xy = divide(1, sx * sy);
    const float yy = divide(1, sy * sy);
    const float per_sx = divide(1, sx);
    const float per_sy = divide(1, sy);

    float by_sigma[3] = {};
    float by_centre[2] = {};
    float by_color[3] = {};
    for (int row = 0; row < size.height; row++)
        for (int column = 0; column < size.width; column++) {
            const float dx = position(column, size.width) - x;
            const float dy = position(row, size.height) - y;
            const float form = xx * dx * dx - 2 * rho * xy * dx * dy + yy * dy * dy;
            const float weight = expf(gain * form);
            float pull = 0;
            for (int c = 0; c < 3; c++) {
                const float grad = grad_image[(row * size.width + column) * size.channels + c];
                by_color[c] += weight * grad;
                pull += grad * color[c];
            }
            const float lever = 2 * gain * weight;
            by_centre[0] += pull * (lever * (rho * xy * dy - xx * dx));
            by_centre[1] += pull * (lever * (rho * xy * dx - yy * dy));
            by_sigma[0] += pull * (lever * per_sx * (rho * xy * dx * dy - xx * dx * dx));
            by_sigma[1] += pull * (lever * per_sy * (rho * xy * dx * dy - yy * dy * dy));
            by_sigma[2] -= pull * (lever * (2 * gain * rho * form + xy * dx * dy));
        }
    for (int i = 0; i < 3; i++) {
        grad_sigmas[3 * g + i] = by_sigma[i];
        grad_colors[3 * g + i] = by_color[i];
    }
    grad_coords[2 * g] = by_centre[0];
    grad_coords[2 * g + 1] = by_centre[1];
}

sizes sizes_of(const kp_splat_args *args)
{
    return {static_cast<int>(args->n), static_cast<int>(args->height),
            static_cast<int>(args->width), args->channels};
}

const char *forward_refuses(const kp_splat_args *args, const kp_context *)
{
    if (args->dtype != KP_F32)
        return "its source is fp32 only";
    if (args->n > INT32_MAX / BLOCK || args->height * args->width > INT32_MAX / BLOCK)
        return "its 32-bit indices end at 2^27 pixels or Gaussians";
    if (args->n * args->height * args->width > INT64_C(1) << 40)
        return "past 2^40 (pixel, Gaussian) pairs, one launch takes seconds to minutes";
    return nullptr;
}

const char *backward_refuses(const kp_splat_args *args, const kp_context *context)
{
    return args->channels != 3 ? "its source assumes 3 channels" : forward_refuses(args, context);
}

kp_status launch_forward(const kp_splat_args *args, const kp_context *context)
{
    const int64_t pixels = args->height * args->width;
    if (!args->accumulate)
        KP_TRY(kp_zero(args->image, pixels * args->channels * sizeof(float), context));
    return kp_launch(forward, pixels, BLOCK, 0, context, args->sigmas, args->coords,
                     static_cast<const float *>(args->colors), static_cast<float *>(args->image),
                     sizes_of(args), args->dmax);
}

kp_status launch_backward(const kp_splat_args *args, const kp_context *context)
{
    return kp_launch(backward, args->n, BLOCK, 0, context, args->sigmas, args->coords,
                     static_cast<const float *>(args->colors),
                     static_cast<const float *>(args->grad_image), args->grad_sigmas,
                     args->grad_coords, args->grad_colors, sizes_of(args));
}

/* Known defects. */

/* Whether `test(sigma, centre)` holds along either axis of any Gaussian. */
template <typename Test>
bool on_any_axis(const kp_splat_args *args, Test test)
{
    for (int64_t g = 0; g < args->n; g++)
        for (int axis = 0; axis < 2; axis++)
            if (test(args->sigmas[3 * g + axis], args->coords[2 * g + axis]))
                return true;
    return false;
}

bool has_one_pixel_axis(const kp_splat_args *args)
{
    return args->height == 1 || args->width == 1;
}

/* Whether `test(|rho|)` holds of any Gaussian. */
template <typename Test>
bool on_any_rho(const kp_splat_args *args, Test test)
{
    for (int64_t g = 0; g < args->n; g++)
        if (test(fabsf(args->sigmas[3 * g + 2])))
            return true;
    return false;
}

bool has_invalid_gaussian(const kp_splat_args *args)
{
    return on_any_rho(args, [](float rho) { return !(rho < 1); }) ||
           on_any_axis(args, [](float sigma, float centre) {
               return !(sigma > 0 && isfinite(sigma) && isfinite(centre));
           });
}

/* The square of an offset in sigmas, or of sigma, passes fp32's range. */
bool has_extreme_sigma(const kp_splat_args *args)
{
    return on_any_axis(args, [](float sigma, float centre) {
        return sigma > 0 && isfinite(sigma + centre) &&
               fmaxf((fabsf(centre) + 1) / sigma, sigma) > 1e18F;
    });
}

bool has_extreme_rho(const kp_splat_args *args)
{
    return on_any_rho(args, [](float rho) { return rho < 1 && rho > 1 - 0x1p-20F; });
}

/* Past 15 sigma the weight is zero in fp32, window or no window. */
bool has_cutting_window(const kp_splat_args *args)
{
    return on_any_axis(args, [args](float sigma, float centre) {
        return args->dmax < 15 * sigma && args->dmax < fabsf(centre) + 1;
    });
}

#define SHARED_DEFECTS                                                                          \
    KP_DEFECT("one_pixel_axis", "an axis one pixel long is placed at 0/0", has_one_pixel_axis), \
        KP_DEFECT("invalid_gaussian", "an invalid Gaussian gives NaN, or is drawn",             \
                  has_invalid_gaussian),                                                        \
        KP_DEFECT("extreme_sigma", "the square of a sigma under 1e-18 or over 1e18 is lost",    \
                  has_extreme_sigma),                                                           \
        KP_DEFECT("extreme_rho",                                                                \
                  "within 2^-20 of |rho| = 1 the exponent cancels, and weights pass 1",         \
                  has_extreme_rho)

const kp_defect forward_defects[] = {SHARED_DEFECTS, KP_END};
const kp_defect backward_defects[] = {
    SHARED_DEFECTS,
    KP_DEFECT("ignores_dmax", "the gradients take in pixels outside the window",
              has_cutting_window),
    KP_END,
};

} // namespace

KP_VARIANT(splat_forward, .name = "naive", .summary = "a thread a pixel, over every Gaussian",
           .deterministic = true, .defects = forward_defects, .refuses = forward_refuses,
           .launch = launch_forward, .baseline = true);
KP_VARIANT(splat_backward, .name = "naive", .summary = "a thread a Gaussian, over every pixel",
           .deterministic = true, .defects = backward_defects, .refuses = backward_refuses,
           .launch = launch_backward, .baseline = true);
