/* sh/naive_fixed16: the 16-value encoder that radiance-field code often carries.
 * Idea:     a baseline with its degree fixed. A thread stores a direction's 16 expanded polynomials
 *           one by one.
 * Accepts:  degree=4, phase=none, layout=aos, no Jacobian, and under 2^31 values.
 * Rounding: that of the expanded polynomials.
 * Weakness: neighbouring lanes store a row apart, so fixing the degree gains nothing.
 */
#include "variants/sh/common/dispatch.h"
#include "variants/sh/common/expanded.h"

namespace
{

constexpr int BLOCK = 256;
constexpr int DEGREE = 4;

template <typename T, typename R = kp_compute<T>>
__global__ void forward(const R *__restrict__ dirs, T *__restrict__ values, uint32_t n)
{
    const uint32_t i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < n)
        sh_store_each<SH_VALUE, DEGREE>(sh_raise<R, R>(dirs + 3 * i, sh_sign(KP_SH_NONE)), DEGREE,
                                        values + i * DEGREE * DEGREE, 1);
}

const char *refuses(const kp_sh_forward_args *args, const kp_context *)
{
    if (args->degree != DEGREE || args->phase != KP_SH_NONE || args->layout != KP_SH_AOS ||
        args->with_jacobian)
        return "it takes only degree=4 phase=none layout=aos jacobian=0";
    return sh_refuse_wide_index(args->n, DEGREE * DEGREE);
}

kp_status launch(const kp_sh_forward_args *args, const kp_context *context)
{
    return sh_with_type(args->dtype, [&](auto element) {
        using T = decltype(element);
        return kp_launch(forward<T>, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context,
                         static_cast<const kp_compute<T> *>(args->dirs),
                         static_cast<T *>(args->values), static_cast<uint32_t>(args->n));
    });
}

} // namespace

KP_VARIANT(sh_forward, .name = "naive_fixed16", .summary = "a thread stores 16 values, one by one",
           .tile = BLOCK, .deterministic = true, .refuses = refuses, .launch = launch,
           .baseline = true);
