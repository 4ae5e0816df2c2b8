/* Harmonics of degree 2, and a copy that mistakes one phase convention for the other. */
#include "kernels/sh/sh.h"
#include "kernproof/device.h"

namespace
{

__global__ void harmonics(const float *dirs, float *values, int64_t n, float sign)
{
    constexpr float BAND_0 = 0.28209479177387814F, BAND_1 = 0.4886025119029199F;
    const int64_t i = kp_thread_index();
    if (i >= n)
        return;
    values[4 * i] = BAND_0;
    values[4 * i + 1] = sign * BAND_1 * dirs[3 * i + 1];
    values[4 * i + 2] = BAND_1 * dirs[3 * i + 2];
    values[4 * i + 3] = sign * BAND_1 * dirs[3 * i];
}

template <kp_sh_phase Negated>
kp_status launch(const kp_sh_forward_args *args, const kp_context *context)
{
    return kp_launch(harmonics, kp_ceil_div(args->n, 64), 64, 0, context,
                     static_cast<const float *>(args->dirs), static_cast<float *>(args->values),
                     args->n, args->phase == Negated ? -1.0F : 1.0F);
}

const char *refuses(const kp_sh_forward_args *args, const kp_context *)
{
    const bool plain = args->layout == KP_SH_AOS && args->dtype == KP_F32 && !args->with_jacobian;
    return plain && args->degree == 2 ? nullptr : "it takes only degree 2, in rows of f32";
}

} // namespace

KP_VARIANT(sh_forward, .name = "right_phase", .refuses = refuses, .launch = launch<KP_SH_CS>);
KP_VARIANT(sh_forward, .name = "wrong_phase", .refuses = refuses, .launch = launch<KP_SH_NONE>);
