/* Checks and completes a caller's argument struct. */
#ifndef LIBRARY_ARGUMENTS_H
#define LIBRARY_ARGUMENTS_H

#include "kernproof/library.h"
#include "library/operations.h"

/* Room for any operation's arguments: generate.c stops the build if one's are larger. */
typedef struct {
    _Alignas(16) unsigned char bytes[4096];
} kp_any_args;

kp_status kp_find_linked_op(const char *name, const kp_op **op);

/* Copies the caller's kp_call, which may be null or of another version's size. */
kp_status kp_call_take(const kp_call *given, size_t size, kp_call *call);

/* Sets the parameters that lie within `size` bytes, and zeroes the rest. */
void kp_arguments_reset(const kp_op *op, void *args, size_t size);

/* Copies the caller's arguments, and checks their parameters. Those that it lacks, and those that
 * only the harness's generators read, get their defaults. */
kp_status kp_arguments_take(const kp_op *op, const void *given, size_t size, kp_any_args *args);

/* Refuses a null pointer to a tensor that has elements. */
kp_status kp_arguments_check_tensors(const kp_op *op, const kp_any_args *args, bool structure_only);

#endif
