/* CUDA's vector and 16-bit types, for the CPU. */
#ifndef KERNPROOF_DEVICE_EMU_TYPES_H
#define KERNPROOF_DEVICE_EMU_TYPES_H

#include "kernproof/storage.h"

namespace
{

struct dim3 {
    unsigned x, y, z;

    dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz)
    {
    }
};

#define KP_EMU_VECTORS(name, T)                                \
    struct alignas(2 * sizeof(T)) name##2                      \
    {                                                          \
        T x, y;                                                \
    };                                                         \
    struct name##3                                             \
    {                                                          \
        T x, y, z;                                             \
    };                                                         \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 \
    {                                                          \
        T x, y, z, w;                                          \
    };                                                         \
    inline name##2 make_##name##2(T x, T y)                    \
    {                                                          \
        return {x, y};                                         \
    }                                                          \
    inline name##3 make_##name##3(T x, T y, T z)               \
    {                                                          \
        return {x, y, z};                                      \
    }                                                          \
    inline name##4 make_##name##4(T x, T y, T z, T w)          \
    {                                                          \
        return {x, y, z, w};                                   \
    }
KP_EMU_VECTORS(float, float)
KP_EMU_VECTORS(double, double)
KP_EMU_VECTORS(int, int)
KP_EMU_VECTORS(uint, unsigned)
KP_EMU_VECTORS(short, short)
KP_EMU_VECTORS(ushort, unsigned short)
KP_EMU_VECTORS(uchar, unsigned char)
#undef KP_EMU_VECTORS

template <uint16_t (*Encode)(float), float (*Decode)(uint16_t)>
struct kp_emu_short_float {
    uint16_t bits;

    kp_emu_short_float() = default;
    kp_emu_short_float(float value) : bits(Encode(value))
    {
    }
    operator float() const
    {
        return Decode(bits);
    }
};

template <typename T>
struct alignas(4) kp_emu_pair {
    T x, y;

    kp_emu_pair operator+(kp_emu_pair other) const
    {
        return {x + other.x, y + other.y};
    }
};

using __half = kp_emu_short_float<kp_f16_from_float, kp_f16_to_float>;
using __nv_bfloat16 = kp_emu_short_float<kp_bf16_from_float, kp_bf16_to_float>;
using __half2 = kp_emu_pair<__half>;
using __nv_bfloat162 = kp_emu_pair<__nv_bfloat16>;

#define KP_EMU_CONVERSIONS(name, T)                               \
    inline T __float2##name(float value)                          \
    {                                                             \
        return value;                                             \
    }                                                             \
    inline T __float2##name##_rn(float value)                     \
    {                                                             \
        return value;                                             \
    }                                                             \
    inline float __##name##2float(T value)                        \
    {                                                             \
        return value;                                             \
    }                                                             \
    inline kp_emu_pair<T> __floats2##name##2_rn(float x, float y) \
    {                                                             \
        return {x, y};                                            \
    }                                                             \
    inline float2 __##name##22float2(kp_emu_pair<T> pair)         \
    {                                                             \
        return {pair.x, pair.y};                                  \
    }                                                             \
    inline unsigned short __##name##_as_ushort(T value)           \
    {                                                             \
        return value.bits;                                        \
    }                                                             \
    inline T __ushort_as_##name(unsigned short bits)              \
    {                                                             \
        T value;                                                  \
        value.bits = bits;                                        \
        return value;                                             \
    }
KP_EMU_CONVERSIONS(half, __half)
KP_EMU_CONVERSIONS(bfloat16, __nv_bfloat16)
#undef KP_EMU_CONVERSIONS

} // namespace

#endif
