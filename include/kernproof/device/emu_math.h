/* CUDA's arithmetic intrinsics, for the CPU. The approximate ones are correctly rounded here, so
 * only a GPU shows their full error. */
#ifndef KERNPROOF_DEVICE_EMU_MATH_H
#define KERNPROOF_DEVICE_EMU_MATH_H

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <type_traits>

/* The C library declares these names for itself. */
#define __expf(x) exp2f((x)*1.44269504F)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __powf(x, y) powf(x, y)

namespace
{

template <typename A, typename B>
std::common_type_t<A, B> min(A a, B b)
{
    using T = std::common_type_t<A, B>;
    if constexpr (std::is_floating_point_v<T>)
        return fmin(static_cast<T>(a), static_cast<T>(b));
    return static_cast<T>(b) < static_cast<T>(a) ? static_cast<T>(b) : static_cast<T>(a);
}

template <typename A, typename B>
std::common_type_t<A, B> max(A a, B b)
{
    using T = std::common_type_t<A, B>;
    if constexpr (std::is_floating_point_v<T>)
        return fmax(static_cast<T>(a), static_cast<T>(b));
    return static_cast<T>(b) > static_cast<T>(a) ? static_cast<T>(b) : static_cast<T>(a);
}

/* A GPU's conversion to an integer saturates, and turns NaN into zero. */
inline int kp_emu_to_int(double whole)
{
    return isnan(whole) ? 0 : static_cast<int>(fmin(fmax(whole, INT32_MIN), INT32_MAX));
}

inline unsigned kp_emu_permute(unsigned low, unsigned high, unsigned selector)
{
    const uint64_t bytes = uint64_t{high} << 32 | low;
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * i & 7U) & 0xFFU) << 8 * i;
    return result;
}

/* By way of a register: GCC 12 at -O1 drops a mask of 0xFFFF0000 from a float that it has spilled.
 */
inline unsigned kp_emu_bits(float value)
{
    unsigned bits = __builtin_bit_cast(unsigned, value);
    asm("" : "+r"(bits));
    return bits;
}

#define KP_EMU_FUNCTION(signature, result) \
    inline signature                       \
    {                                      \
        return result;                     \
    }
// clang-format off
KP_EMU_FUNCTION(float __fadd_rn(float a, float b), a + b)
KP_EMU_FUNCTION(float __fsub_rn(float a, float b), a - b)
KP_EMU_FUNCTION(float __fmul_rn(float a, float b), a * b)
KP_EMU_FUNCTION(float __fdiv_rn(float a, float b), a / b)
KP_EMU_FUNCTION(float __fdividef(float a, float b), a / b)
KP_EMU_FUNCTION(float __fmaf_rn(float a, float b, float c), fmaf(a, b, c))
KP_EMU_FUNCTION(float __frcp_rn(float a), 1 / a)
KP_EMU_FUNCTION(float __fsqrt_rn(float a), sqrtf(a))
KP_EMU_FUNCTION(float __saturatef(float a), fminf(fmaxf(a, 0), 1))
KP_EMU_FUNCTION(float rsqrtf(float a), 1 / sqrtf(a))
KP_EMU_FUNCTION(float normcdff(float a), static_cast<float>(erfc(-a / M_SQRT2) / 2))
KP_EMU_FUNCTION(double __dadd_rn(double a, double b), a + b)
KP_EMU_FUNCTION(double __dmul_rn(double a, double b), a * b)
KP_EMU_FUNCTION(int __float2int_rd(float a), kp_emu_to_int(floorf(a)))
KP_EMU_FUNCTION(int __float2int_ru(float a), kp_emu_to_int(ceilf(a)))
KP_EMU_FUNCTION(int __float2int_rn(float a), kp_emu_to_int(rintf(a)))
KP_EMU_FUNCTION(int __float2int_rz(float a), kp_emu_to_int(truncf(a)))
KP_EMU_FUNCTION(int __double2int_rd(double a), kp_emu_to_int(floor(a)))
KP_EMU_FUNCTION(int __double2int_ru(double a), kp_emu_to_int(ceil(a)))
KP_EMU_FUNCTION(unsigned __float_as_uint(float a), kp_emu_bits(a))
KP_EMU_FUNCTION(int __float_as_int(float a), static_cast<int>(kp_emu_bits(a)))
KP_EMU_FUNCTION(float __uint_as_float(unsigned a), __builtin_bit_cast(float, a))
KP_EMU_FUNCTION(float __int_as_float(int a), __builtin_bit_cast(float, a))
KP_EMU_FUNCTION(long long __double_as_longlong(double a), __builtin_bit_cast(long long, a))
KP_EMU_FUNCTION(double __longlong_as_double(long long a), __builtin_bit_cast(double, a))
KP_EMU_FUNCTION(int __popc(unsigned a), __builtin_popcount(a))
KP_EMU_FUNCTION(int __popcll(unsigned long long a), __builtin_popcountll(a))
KP_EMU_FUNCTION(int __ffs(unsigned a), a ? __builtin_ctz(a) + 1 : 0)
KP_EMU_FUNCTION(int __clz(unsigned a), a ? __builtin_clz(a) : 32)
KP_EMU_FUNCTION(unsigned __umulhi(unsigned a, unsigned b), static_cast<unsigned>(uint64_t{a} * b >> 32))
KP_EMU_FUNCTION(uint64_t __umul64hi(uint64_t a, uint64_t b), static_cast<uint64_t>(__uint128_t{a} * b >> 64))
KP_EMU_FUNCTION(unsigned __byte_perm(unsigned a, unsigned b, unsigned s), kp_emu_permute(a, b, s))
// clang-format on
#undef KP_EMU_FUNCTION

} // namespace

#endif
