/* What each storage type is. A new type is a value of kp_dtype, a row here, and its conversions in
 * storage.h. */
#ifndef KERNPROOF_DTYPE_H
#define KERNPROOF_DTYPE_H

#include "kernproof/types.h"

/* What a floating-point type does with its greatest exponent. */
typedef enum {
    KP_NO_SPECIALS,      /* an integer type */
    KP_INFINITY_AND_NAN, /* as in IEEE 754 */
    KP_NAN_ONLY,         /* numbers, but for the greatest mantissa, which is NaN */
} kp_specials;

typedef struct {
    const char *name;
    const char *aliases; /* apart by spaces */
    size_t size;
    bool is_signed;
    int exponent_bits, mantissa_bits; /* as stored; both zero for an integer */
    kp_specials specials;
    const char *npy; /* NumPy's code, without the byte order; null if NumPy lacks the type */
} kp_dtype_traits;

/* Null for a value that is no storage type. */
static inline const kp_dtype_traits *kp_traits(kp_dtype dtype)
{
    /* In the order of kp_dtype. */
    static const kp_dtype_traits table[] = {
        {"f32", "fp32 float32 float", 4, true, 8, 23, KP_INFINITY_AND_NAN, "f4"},
        {"f16", "fp16 float16 half", 2, true, 5, 10, KP_INFINITY_AND_NAN, "f2"},
        {"bf16", "bfloat16 bfp16 bfloat", 2, true, 8, 7, KP_INFINITY_AND_NAN, NULL},
        {"f64", "fp64 float64 double", 8, true, 11, 52, KP_INFINITY_AND_NAN, "f8"},
        {"u8", "uint8", 1, false, 0, 0, KP_NO_SPECIALS, "u1"},
        {"i32", "int32", 4, true, 0, 0, KP_NO_SPECIALS, "i4"},
        {"u32", "uint32", 4, false, 0, 0, KP_NO_SPECIALS, "u4"},
        {"i64", "int64", 8, true, 0, 0, KP_NO_SPECIALS, "i8"},
        {"u64", "uint64", 8, false, 0, 0, KP_NO_SPECIALS, "u8"},
        {"e4m3", "fp8 fp8_e4m3 float8_e4m3fn", 1, true, 4, 3, KP_NAN_ONLY, NULL},
        {"e5m2", "fp8_e5m2 float8_e5m2", 1, true, 5, 2, KP_INFINITY_AND_NAN, NULL},
        {"i8", "int8", 1, true, 0, 0, KP_NO_SPECIALS, "i1"},
        {"i16", "int16", 2, true, 0, 0, KP_NO_SPECIALS, "i2"},
        {"bool", "", 1, false, 0, 0, KP_NO_SPECIALS, "b1"},
    };
    return (size_t)dtype < sizeof table / sizeof *table ? &table[dtype] : NULL;
}

static inline size_t kp_dtype_size(kp_dtype dtype)
{
    const kp_dtype_traits *traits = kp_traits(dtype);
    return traits ? traits->size : sizeof(float);
}

static inline bool kp_dtype_is_float(kp_dtype dtype)
{
    const kp_dtype_traits *traits = kp_traits(dtype);
    return traits && traits->exponent_bits > 0;
}

/* The type of a KP_COMPUTE tensor under this `dtype`. */
static inline kp_dtype kp_compute_dtype(kp_dtype dtype)
{
    return dtype == KP_F64 ? KP_F64 : KP_F32;
}

#endif
