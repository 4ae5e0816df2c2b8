/* From the parameters of a harmonics operation to template arguments. */
#ifndef VARIANTS_SH_COMMON_DISPATCH_H
#define VARIANTS_SH_COMMON_DISPATCH_H

#include "kernels/sh/sh.h"
#include "kernproof/device.h"

namespace
{

/* Calls body(T{}). */
template <typename Body>
kp_status sh_with_type(kp_dtype dtype, Body body)
{
    return kp_with_type<float, kp_f16, kp_bf16, double>(
        dtype, [&](auto tag) { return body(typename decltype(tag)::type{}); });
}

/* Calls body(T{}, std::integral_constant<int, Degree>{}). */
template <typename Body>
kp_status sh_with_type_and_degree(kp_dtype dtype, int degree, Body body)
{
    static_assert(KP_SH_MAX_DEGREE == 8);
    return sh_with_type(dtype, [&](auto element) {
        return kp_with_int<1, 2, 3, 4, 5, 6, 7, 8>(
            degree, [&](auto constant) { return body(element, constant); });
    });
}

} // namespace

#endif
