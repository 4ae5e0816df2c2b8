/* DLPack's DLTensor, field for field, so that a pointer to one can be cast to this and no caller
 * needs DLPack's header. */
#ifndef KERNPROOF_DL_TENSOR_H
#define KERNPROOF_DL_TENSOR_H

#include "kernproof/dtype.h"

enum { KP_DL_CPU = 1, KP_DL_CUDA = 2 };
enum {
    KP_DL_INT = 0,
    KP_DL_UINT = 1,
    KP_DL_FLOAT = 2,
    KP_DL_BFLOAT = 4,
    KP_DL_BOOL = 6,
    KP_DL_E4M3 = 10, /* kDLFloat8_e4m3fn */
    KP_DL_E5M2 = 12
};

typedef struct {
    int32_t type, id;
} kp_dl_device;

typedef struct {
    uint8_t code, bits;
    uint16_t lanes;
} kp_dl_dtype;

typedef struct {
    void *data;
    kp_dl_device device;
    int32_t ndim;
    kp_dl_dtype dtype;
    int64_t *shape;
    int64_t *strides; /* in elements; null for row-major */
    uint64_t byte_offset;
} kp_dl_tensor;

static inline kp_dl_dtype kp_dl_dtype_of(kp_dtype dtype)
{
    const kp_dtype_traits *traits = kp_traits(dtype);
    kp_dl_dtype made = {KP_DL_UINT, (uint8_t)(8 * kp_dtype_size(dtype)), 1};
    if (dtype == KP_BF16)
        made.code = KP_DL_BFLOAT;
    else if (dtype == KP_E4M3 || dtype == KP_E5M2)
        made.code = dtype == KP_E4M3 ? KP_DL_E4M3 : KP_DL_E5M2;
    else if (dtype == KP_BOOL)
        made.code = KP_DL_BOOL;
    else if (kp_dtype_is_float(dtype))
        made.code = KP_DL_FLOAT;
    else if (traits && traits->is_signed)
        made.code = KP_DL_INT;
    return made;
}

#endif
