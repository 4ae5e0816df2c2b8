/* Tensors in and out of NumPy's .npy files. */
#ifndef HARNESS_TENSORS_NPY_H
#define HARNESS_TENSORS_NPY_H

#include "harness/support/files.h"
#include "harness/support/text.h"
#include "harness/tensors/npy_header.h"

/* "float64", as NumPy names it. */
kp_brief kp_npy_type_name(const kp_npy_header *header);
/* Whether a tensor of `dtype` is stored as the file's type is. bf16 travels as float32. */
bool kp_npy_has_type(const kp_npy_header *header, kp_dtype dtype);

/* Converts the whole array to row-major `dtype`. Floats are rounded; an integer tensor takes only
 * values that it can hold. Messages go after the file's name. */
bool kp_npy_convert(const kp_npy_header *header, const unsigned char *file, kp_dtype dtype,
                    void *data, kp_error *error);

bool kp_npy_write(const char *path, const kp_shape *shape, kp_dtype dtype, const void *data,
                  kp_error *error);

#endif
