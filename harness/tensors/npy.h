/* NumPy's .npy files, versions 1 to 3. */
#ifndef HARNESS_TENSORS_NPY_H
#define HARNESS_TENSORS_NPY_H

#include "harness/tensors/array.h"

/* A header lies within a file's first so many bytes. */
enum { KP_NPY_START_BYTES = (1 << 16) + 12 };

bool kp_is_npy(const unsigned char *bytes, size_t length);

/* Reads the header, and checks that the file's `length` bytes hold exactly the array. Messages go
 * after the file's name. */
bool kp_npy_describe(const unsigned char *bytes, size_t length, kp_array *array, kp_error *error);

/* A type that NumPy lacks is written as float32. */
bool kp_npy_write(const char *path, const kp_shape *shape, kp_dtype dtype, const void *data,
                  kp_error *error);

#endif
