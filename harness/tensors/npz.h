/* NumPy's .npz archives: a zip file of .npy files. Messages go after the file's name. */
#ifndef HARNESS_TENSORS_NPZ_H
#define HARNESS_TENSORS_NPZ_H

#include "harness/tensors/array.h"

/* Not a file of torch.save, which is a zip archive too. */
bool kp_is_npz(const unsigned char *bytes, size_t length);

/* Adds the arrays' names to `members`. */
bool kp_npz_list(const char *path, kp_strings *members, kp_error *error);
bool kp_npz_describe(const char *path, const char *member, kp_array *array, kp_error *error);
/* The member's whole .npy file, which the caller frees; or null. */
unsigned char *kp_npz_extract(const char *path, const char *member, kp_error *error);

#endif
