/* .safetensors files: a header's length, the header as JSON, then the tensors' bytes. Messages go
 * after the file's name. */
#ifndef HARNESS_TENSORS_SAFETENSORS_H
#define HARNESS_TENSORS_SAFETENSORS_H

#include "harness/tensors/array.h"

bool kp_is_safetensors(const unsigned char *bytes, size_t length);

/* Adds the tensors' names to `members`. */
bool kp_safetensors_list(const unsigned char *bytes, size_t length, kp_strings *members,
                         kp_error *error);
/* Checks that the member lies within the file. */
bool kp_safetensors_describe(const unsigned char *bytes, size_t length, const char *member,
                             kp_array *array, kp_error *error);

#endif
