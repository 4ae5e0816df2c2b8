/* Reads, checks and completes an argument struct through its operation's description. */
#ifndef LIBRARY_ARGUMENTS_H
#define LIBRARY_ARGUMENTS_H

#include "library/registry.h"

/* Room for any operation's arguments. */
typedef struct {
    _Alignas(16) unsigned char bytes[KP_LIBRARY_MAX_ARGS_BYTES];
} kp_any_args;

double kp_argument_value(const kp_param *param, const void *args);
void kp_argument_store(const kp_param *param, void *args, double value);
double kp_argument_default(const kp_param *param);

/* Bit v is set if one of its words stands for v. Zero for a number. */
uint64_t kp_argument_choices(const kp_param *param);

/* Reads the value that `text` begins with, up to a space. */
bool kp_argument_parse(const kp_param *param, const char *text, double *value);

/* Copies a struct from a caller built against another version. What it lacks becomes zero. False if
 * it sets a member that this version does not know. */
bool kp_copy_sized(void *to, size_t to_size, const void *from, size_t from_size);

/* Sets the parameters that lie within `size` bytes, and zeroes the rest. */
void kp_arguments_reset(const kp_operation *operation, void *args, size_t size);

/* Copies the caller's arguments, and checks their parameters. Those that it lacks, and those that
 * only the harness's generators read, get their defaults. */
kp_status kp_arguments_take(const kp_known_op *op, const void *given, size_t size,
                            kp_any_args *args);

kp_status kp_arguments_prepare(const kp_operation *operation, kp_any_args *args);

/* Refuses a null pointer to a tensor that has elements. */
kp_status kp_arguments_check_tensors(const kp_operation *operation, const kp_any_args *args,
                                     bool structure_only);

#endif
