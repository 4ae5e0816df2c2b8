/* Reading and writing tensor elements of any storage type on the host. */
#ifndef KERNPROOF_STORAGE_H
#define KERNPROOF_STORAGE_H

#include "kernproof/dtype.h"

#include <string.h>

static inline uint32_t kp_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float kp_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Both 16-bit encoders round to nearest, ties to even, and turn every NaN into 0x7FFF. */
static inline uint16_t kp_bf16_from_float(float value)
{
    const uint32_t bits = kp_float_bits(value);
    if ((bits & 0x7FFFFFFFU) > 0x7F800000U)
        return 0x7FFF;
    return (uint16_t)((bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16);
}

static inline float kp_bf16_to_float(uint16_t bits)
{
    return kp_float_from_bits((uint32_t)bits << 16);
}

static inline uint16_t kp_f16_from_float(float value)
{
    const uint32_t sign = kp_float_bits(value) >> 16 & 0x8000U;
    const uint32_t size = kp_float_bits(value) & 0x7FFFFFFFU;
    if (size > 0x7F800000U)
        return 0x7FFF;
    if (size >= kp_float_bits(65520.0F))
        return (uint16_t)(sign | 0x7C00U);
    /* Floats near 0.5 are 2^-24 apart, as f16's subnormals are: the addition does the rounding. */
    if (size < kp_float_bits(0x1p-14F))
        return (uint16_t)(sign |
                          (kp_float_bits(kp_float_from_bits(size) + 0.5F) - kp_float_bits(0.5F)));
    const uint32_t rebased = size - ((127U - 15U) << 23);
    return (uint16_t)(sign | (rebased + 0xFFFU + (rebased >> 13 & 1U)) >> 13);
}

static inline float kp_f16_to_float(uint16_t bits)
{
    const uint32_t sign = ((uint32_t)bits & 0x8000U) << 16;
    const uint32_t size = bits & 0x7FFFU;
    if (size >= 0x7C00U)
        return kp_float_from_bits(sign | 0x7F800000U | (size & 0x3FFU) << 13);
    if (size < 0x400U)
        return kp_float_from_bits(sign | kp_float_bits((float)size * 0x1p-24F));
    return kp_float_from_bits(sign | ((size << 13) + ((127U - 15U) << 23)));
}

/* For KP_E4M3 and KP_E5M2. It rounds to nearest, ties to even, and saturates at the greatest finite
 * value, as CUDA's conversions do. */
static inline uint8_t kp_fp8_from_float(float value, kp_dtype dtype)
{
    const uint32_t mantissa_bits = dtype == KP_E4M3 ? 3 : 2;
    const uint32_t bias = dtype == KP_E4M3 ? 7 : 15;
    const uint32_t greatest = dtype == KP_E4M3 ? 0x7E : 0x7B;
    const uint32_t size = kp_float_bits(value) & 0x7FFFFFFFU;
    if (size > 0x7F800000U)
        return 0x7F;
    const uint32_t dropped = 23 - mantissa_bits;
    const uint32_t rebased = size - ((127 - bias) << 23);
    uint32_t code = (rebased + (1U << (dropped - 1)) - 1 + (rebased >> dropped & 1U)) >> dropped;
    if (size < (128 - bias) << 23) {
        /* Floats near this one are as far apart as the subnormals. */
        const uint32_t grid = (128 - bias + dropped) << 23;
        code = kp_float_bits(kp_float_from_bits(size) + kp_float_from_bits(grid)) - grid;
    }
    return (uint8_t)((kp_float_bits(value) >> 24 & 0x80U) | (code < greatest ? code : greatest));
}

/* Both are f16 with fewer bits; e4m3 has its exponent one bit lower. */
static inline float kp_fp8_to_float(uint8_t bits, kp_dtype dtype)
{
    if (dtype == KP_E5M2)
        return kp_f16_to_float((uint16_t)(bits << 8));
    if ((bits & 0x7FU) == 0x7F)
        return kp_f16_to_float(0x7FFF);
    return 256 * kp_f16_to_float((uint16_t)((bits & 0x80U) << 8 | (bits & 0x7FU) << 7));
}

/* Element `index`, exactly, but for 64-bit integers past 2^53. */
static inline double kp_read(const void *data, kp_dtype dtype, int64_t index)
{
    switch (dtype) {
    case KP_F32:
        return (double)((const float *)data)[index];
    case KP_F16:
        return (double)kp_f16_to_float(((const uint16_t *)data)[index]);
    case KP_BF16:
        return (double)kp_bf16_to_float(((const uint16_t *)data)[index]);
    case KP_E4M3:
    case KP_E5M2:
        return (double)kp_fp8_to_float(((const uint8_t *)data)[index], dtype);
    case KP_I8:
        return ((const int8_t *)data)[index];
    case KP_I16:
        return ((const int16_t *)data)[index];
    case KP_U8:
    case KP_BOOL:
        return ((const uint8_t *)data)[index];
    case KP_I32:
        return ((const int32_t *)data)[index];
    case KP_U32:
        return ((const uint32_t *)data)[index];
    case KP_I64:
        return (double)((const int64_t *)data)[index];
    case KP_U64:
        return (double)((const uint64_t *)data)[index];
    default:
        return ((const double *)data)[index];
    }
}

/* Stores `value`. The 16-bit and 8-bit floats round by way of fp32; an integer must be in range. */
static inline void kp_write(void *data, kp_dtype dtype, int64_t index, double value)
{
    switch (dtype) {
    case KP_F32:
        ((float *)data)[index] = (float)value;
        break;
    case KP_F16:
        ((uint16_t *)data)[index] = kp_f16_from_float((float)value);
        break;
    case KP_BF16:
        ((uint16_t *)data)[index] = kp_bf16_from_float((float)value);
        break;
    case KP_E4M3:
    case KP_E5M2:
        ((uint8_t *)data)[index] = kp_fp8_from_float((float)value, dtype);
        break;
    case KP_I8:
        ((int8_t *)data)[index] = (int8_t)value;
        break;
    case KP_I16:
        ((int16_t *)data)[index] = (int16_t)value;
        break;
    case KP_BOOL:
        ((uint8_t *)data)[index] = value != 0;
        break;
    case KP_U8:
        ((uint8_t *)data)[index] = (uint8_t)value;
        break;
    case KP_I32:
        ((int32_t *)data)[index] = (int32_t)value;
        break;
    case KP_U32:
        ((uint32_t *)data)[index] = (uint32_t)value;
        break;
    case KP_I64:
        ((int64_t *)data)[index] = (int64_t)value;
        break;
    case KP_U64:
        ((uint64_t *)data)[index] = (uint64_t)value;
        break;
    default:
        ((double *)data)[index] = value;
    }
}

#endif
