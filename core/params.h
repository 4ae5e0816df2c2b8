/* An operation's argument struct, read and written through its description. Outside that struct, a
 * parameter's value is a double: the number itself, or the enum's value. */
#ifndef CORE_PARAMS_H
#define CORE_PARAMS_H

#include "core/registry.h"

/* One value for each parameter, in the operation's order. */
typedef struct {
    double of[KP_MAX_PARAMS];
} kp_values;

/* A list of words has spaces between them. This skips to the second word, or to the end. */
const char *kp_next_word(const char *words);

/* The type of which `word`, up to a space, is the name or an alias, in any case; or -1. The word
 * `dtype` is KP_STORAGE. */
int kp_dtype_named(const char *word);
const char *kp_dtype_name(kp_dtype dtype);

/* Its bit in kp_op.dtypes; none for what a parameter cannot be. */
static inline uint32_t kp_dtype_bit(kp_dtype dtype)
{
    return kp_traits(dtype) ? 2U << dtype : dtype == KP_STORAGE;
}

bool kp_param_is_choice(const kp_param *param);
/* The value of the choice that `word` begins with; or -1. */
int kp_param_choice(const kp_param *param, const char *word);
bool kp_param_allows(const kp_op *op, size_t param, double value);

double kp_args_get(const kp_param *param, const void *args);
void kp_args_set(const kp_param *param, void *args, double value);
kp_values kp_args_values(const kp_op *op, const void *args);
kp_values kp_default_values(const kp_op *op);

const void *kp_args_pointer(const kp_op *op, const void *args, size_t tensor);
void kp_args_point(const kp_op *op, void *args, size_t tensor, const void *data);

/* The operation's first parameter that is a type, which is `dtype` by custom; or null. */
const kp_param *kp_dtype_param(const kp_op *op);
/* The position of the first size, which counts the operation's items; or -1. */
int kp_first_size(const kp_op *op);

/* The parameter that gives the tensor's type, or null. */
const kp_param *kp_tensor_dtype_param(const kp_op *op, size_t tensor);
/* Gives each type that is `dtype` that parameter's value. */
void kp_args_resolve_dtypes(const kp_op *op, void *args);
/* The tensor's type under these arguments. */
kp_dtype kp_tensor_dtype(const kp_op *op, const void *args, size_t tensor);
/* As a double, which cannot overflow. An absent tensor has none. */
double kp_shape_count(const kp_shape *shape);

#endif
