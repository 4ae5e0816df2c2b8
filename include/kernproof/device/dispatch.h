/* From a run-time value to a template argument. Each function calls `body`, a generic lambda that
 * returns a kp_status, or returns KP_UNSUPPORTED where the value is not on its list:
 *
 *     return kp_with_type<float, kp_f16>(args->dtype, [&](auto type) {
 *         return kp_launch(kernel<typename decltype(type)::type>, ...);
 *     });
 */
#ifndef KERNPROOF_DEVICE_DISPATCH_H
#define KERNPROOF_DEVICE_DISPATCH_H

#include "kernproof/types.h"

#include <type_traits>

namespace
{

using kp_f16 = __half;
using kp_bf16 = __nv_bfloat16;

template <typename T>
struct kp_type_tag {
    using type = T;
};

template <typename T>
constexpr kp_dtype kp_dtype_of = std::is_same_v<T, kp_f16>    ? KP_F16
                                 : std::is_same_v<T, kp_bf16> ? KP_BF16
                                 : std::is_same_v<T, double>  ? KP_F64
                                                              : KP_F32;

template <typename... Types, typename Body>
kp_status kp_with_type(kp_dtype dtype, Body body)
{
    kp_status status = KP_UNSUPPORTED;
    static_cast<void>(
        ((dtype == kp_dtype_of<Types> && (status = body(kp_type_tag<Types>{}), true)) || ...));
    return status;
}

/* In `body`, the constant is decltype(parameter)::value. */
template <int... Values, typename Body>
kp_status kp_with_int(int64_t value, Body body)
{
    kp_status status = KP_UNSUPPORTED;
    static_cast<void>(
        ((value == Values && (status = body(std::integral_constant<int, Values>{}), true)) || ...));
    return status;
}

/* The same for the values from 0 to Last, such as those of an enum. */
template <int Last, typename Body>
kp_status kp_with_int_up_to(int64_t value, Body body)
{
    if constexpr (Last < 0)
        return KP_UNSUPPORTED;
    else
        return value == Last ? body(std::integral_constant<int, Last>{})
                             : kp_with_int_up_to<Last - 1>(value, body);
}

} // namespace

/* Returns from the launcher if a step fails. */
#define KP_TRY(step)                             \
    do {                                         \
        const kp_status kp_step_status = (step); \
        if (kp_step_status != KP_OK)             \
            return kp_step_status;               \
    } while (0)

#endif
