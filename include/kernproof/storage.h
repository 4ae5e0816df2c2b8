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
    case KP_U8:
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

/* Stores `value`. The 16-bit types round by way of fp32; an integer must be in range. */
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
