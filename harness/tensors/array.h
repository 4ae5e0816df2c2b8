/* An array as a file holds it, and its conversion to a tensor's type. */
#ifndef HARNESS_TENSORS_ARRAY_H
#define HARNESS_TENSORS_ARRAY_H

#include "harness/support/text.h"
#include "kernproof/operation.h"

typedef struct {
    kp_shape shape; /* a scalar is [1] */
    char kind;      /* f, i, u or b */
    size_t element_bytes;
    kp_dtype floats; /* their type, if the kind is f */
    bool big_endian, fortran_order;
    size_t data_offset;
} kp_array;

/* "float64", as NumPy names it. */
kp_brief kp_array_type_name(const kp_array *array);

/* NumPy lacks bf16 and fp8, so people save their bits as integers of the same size. This is the
 * array as a tensor of `dtype` reads it. */
kp_array kp_array_for(const kp_array *array, kp_dtype dtype);

/* Whether it holds that type, or float32 for a type that NumPy lacks. */
bool kp_array_has_type(const kp_array *array, kp_dtype dtype);

/* Converts the whole array to row-major `dtype`. Floats are rounded; an integer tensor takes only
 * values that it can hold. Messages go after the file's name. */
bool kp_array_convert(const kp_array *array, const unsigned char *file, kp_dtype dtype, void *data,
                      kp_error *error);

/* How many elements that changes. */
int64_t kp_array_rounded(const kp_array *array, const unsigned char *file, kp_dtype dtype);

#endif
