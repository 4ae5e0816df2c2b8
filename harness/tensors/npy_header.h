/* The header of a NumPy .npy file, versions 1 to 3. */
#ifndef HARNESS_TENSORS_NPY_HEADER_H
#define HARNESS_TENSORS_NPY_HEADER_H

#include "core/error.h"
#include "kernproof/operation.h"

typedef struct {
    kp_shape shape; /* a scalar is [1] */
    char kind;      /* f, i, u or b */
    size_t element_bytes;
    bool big_endian, fortran_order;
    size_t data_offset;
} kp_npy_header;

bool kp_is_npy(const unsigned char *bytes, size_t length);

/* Checks that the file's `length` bytes hold exactly the array. Messages go after a file's name. */
bool kp_npy_parse_header(const unsigned char *bytes, size_t length, kp_npy_header *header,
                         kp_error *error);

#endif
