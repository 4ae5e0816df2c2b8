/* sh/naive_soa: tiny-cuda-nn's forward pass, a thread a direction with a run-time degree.
 * Idea:     the baseline for layout=soa, in which neighbouring lanes store neighbouring elements.
 * Accepts:  layout=soa, no Jacobian, and under 2^31 values.
 * Rounding: that of the expanded polynomials, whose monomials cancel near the poles.
 * Weakness: a warp's store is 128 bytes at most, and half that in 16 bits.
 */
#include "variants/sh/common/dispatch.h"
#include "variants/sh/common/expanded.h"

namespace
{

constexpr int BLOCK = 128;

template <typename T, typename R = kp_compute<T>>
__global__ void forward(const R *__restrict__ dirs, T *values, uint32_t n, int degree, float sign)
{
    const uint32_t i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < n)
        sh_store_each<SH_VALUE>(sh_raise<R, R>(dirs + 3 * i, sign), degree, values + i, n);
}

const char *refuses(const kp_sh_forward_args *args, const kp_context *)
{
    if (args->layout != KP_SH_SOA || args->with_jacobian)
        return "it takes only layout=soa jacobian=0";
    return sh_refuse_wide_index(args->n, args->degree * args->degree);
}

kp_status launch(const kp_sh_forward_args *args, const kp_context *context)
{
    return sh_with_type(args->dtype, [&](auto element) {
        using T = decltype(element);
        return kp_launch(forward<T>, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context,
                         static_cast<const kp_compute<T> *>(args->dirs),
                         static_cast<T *>(args->values), static_cast<uint32_t>(args->n),
                         args->degree, sh_sign(args->phase));
    });
}

} // namespace

KP_VARIANT(sh_forward, .name = "naive_soa", .summary = "a thread a direction, stores coalesced",
           .tile = BLOCK, .deterministic = true, .refuses = refuses, .launch = launch,
           .baseline = true);
