/* An operation's argument struct, read and written through its description. Outside that struct, a
 * parameter's value is a double: the number itself, or the enum's value. */
#ifndef HARNESS_CATALOG_ARGS_H
#define HARNESS_CATALOG_ARGS_H

#include "harness/catalog/catalog.h"

/* One value for each parameter, in the operation's order. */
typedef struct {
    double of[KP_MAX_PARAMS];
} kp_values;

kp_values kp_default_values(const kp_op *op);

/* Reads one value as a person types it, and checks its range. */
bool kp_param_parse(const kp_param *param, const char *text, double *value, kp_error *error);
kp_brief kp_param_text(const kp_param *param, double value);
cJSON *kp_param_json(const kp_param *param, double value);
/* "size", "option" or "generator". */
const char *kp_param_role(const kp_param *param);
/* None for a number. The caller frees them. */
kp_strings kp_param_choices(const kp_param *param);
bool kp_param_choices_valid(const kp_param *param);
/* The operation's `dtype` parameter, or null. */
const kp_param *kp_dtype_param(const kp_op *op);
/* The position of the first size, which counts the operation's items; or -1. */
int kp_first_size(const kp_op *op);

/* An object of every parameter. */
cJSON *kp_values_json(const kp_op *op, const kp_values *values);

/* A struct with these values and nothing else in it. Release with free. */
void *kp_args_new(const kp_op *op, const kp_values *values);
void *kp_args_copy(const kp_op *op, const void *args);
kp_values kp_args_values(const kp_op *op, const void *args);
void kp_args_set(const kp_param *param, void *args, double value);
void kp_args_point(const kp_op *op, void *args, size_t tensor, const void *data);

/* The tensor's type under these arguments. */
kp_dtype kp_tensor_dtype(const kp_op *op, const void *args, size_t tensor);

/* As a double, which cannot overflow. An absent tensor has none. */
double kp_shape_count(const kp_shape *shape);
/* "[1000,3]". The caller frees it. */
char *kp_shape_text(const kp_shape *shape);

#endif
