#include "library/dl_check.h"

#include "core/params.h"
#include "library/failure.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    char text[192];
} words;

static bool same_dtype(kp_dl_dtype a, kp_dl_dtype b)
{
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

static words dtype_text(kp_dl_dtype dtype)
{
    words made;
    snprintf(made.text, sizeof made.text, "of DLPack's code %d, %d x %d bits", dtype.code,
             dtype.lanes, dtype.bits);
    for (kp_dtype known = 0; kp_traits(known); known++)
        if (same_dtype(dtype, kp_dl_dtype_of(known)))
            snprintf(made.text, sizeof made.text, "%s", kp_dtype_name(known));
    return made;
}

static words device_text(kp_dl_device device)
{
    words made = {"cpu"};
    if (device.type == KP_DL_CUDA)
        snprintf(made.text, sizeof made.text, "cuda:%d", device.id);
    else if (device.type != KP_DL_CPU)
        snprintf(made.text, sizeof made.text, "of DLPack's type %d", device.type);
    return made;
}

static words list_text(const int64_t *values, int32_t count)
{
    words made = {"["};
    int used = 1;
    for (int32_t i = 0; values && i < count && i < KP_MAX_RANK; i++)
        used += snprintf(made.text + used, sizeof made.text - (size_t)used, "%s%" PRId64,
                         i ? "," : "", values[i]);
    snprintf(made.text + used, sizeof made.text - (size_t)used,
             count > KP_MAX_RANK ? ",...]" : "]");
    return made;
}

/* The stride of an axis of one element, or of a tensor of none, means nothing. */
static bool is_row_major(const kp_dl_tensor *tensor)
{
    bool dense = true;
    uint64_t step = 1;
    for (int32_t axis = tensor->ndim; tensor->strides && axis-- > 0;) {
        dense = dense && (tensor->shape[axis] == 1 || (uint64_t)tensor->strides[axis] == step);
        step *= (uint64_t)tensor->shape[axis];
    }
    return dense || step == 0;
}

static kp_status mismatch(const char *op, const kp_dl_slot *slot, const char *what, words got,
                          words wanted)
{
    return kp_refuse(KP_BAD_ARGUMENTS, "%s: %s has the %s %s, and must have %s", op, slot->name,
                     what, got.text, wanted.text);
}

kp_status kp_dl_check(const char *op, const kp_dl_slot *slot, const kp_dl_tensor *tensor,
                      kp_dl_device device, const void **data)
{
    if (!tensor)
        return kp_refuse(KP_BAD_ARGUMENTS, "%s: %s is null", op, slot->name);
    if (tensor->device.type != device.type ||
        (device.type == KP_DL_CUDA && tensor->device.id != device.id))
        return mismatch(op, slot, "device", device_text(tensor->device), device_text(device));
    const kp_dl_dtype dtype = kp_dl_dtype_of(slot->dtype);
    if (!same_dtype(tensor->dtype, dtype))
        return mismatch(op, slot, "dtype", dtype_text(tensor->dtype), dtype_text(dtype));
    if (tensor->ndim != slot->ndim || !tensor->shape ||
        memcmp(tensor->shape, slot->shape, (size_t)slot->ndim * sizeof *slot->shape) != 0)
        return mismatch(op, slot, "shape", list_text(tensor->shape, tensor->ndim),
                        list_text(slot->shape, slot->ndim));
    if (!is_row_major(tensor))
        return mismatch(op, slot, "strides", list_text(tensor->strides, tensor->ndim),
                        (words){"contiguous, row-major ones"});
    *data = tensor->data ? (const char *)tensor->data + tensor->byte_offset : NULL;
    if ((uintptr_t)*data % kp_dtype_size(slot->dtype))
        return kp_refuse(KP_BAD_ARGUMENTS, "%s: %s is not aligned to its elements", op, slot->name);
    return KP_OK;
}
