/* Parameters and shapes as text and as JSON, and argument structs on the heap. */
#ifndef HARNESS_CATALOG_ARGS_H
#define HARNESS_CATALOG_ARGS_H

#include "core/params.h"
#include "harness/catalog/catalog.h"

/* Reads one value as a person types it, and checks its range. */
bool kp_param_parse(const kp_param *param, const char *text, double *value, kp_error *error);
kp_brief kp_param_text(const kp_param *param, double value);
cJSON *kp_param_json(const kp_param *param, double value);
/* "size", "option" or "generator". */
const char *kp_param_role(const kp_param *param);
/* None for a number. The caller frees them. */
kp_strings kp_param_choices(const kp_param *param);

/* An object of every parameter. */
cJSON *kp_values_json(const kp_op *op, const kp_values *values);

/* A struct with these values and nothing else in it. Release with free. */
void *kp_args_new(const kp_op *op, const kp_values *values);
void *kp_args_copy(const kp_op *op, const void *args);

/* "[1000,3]". The caller frees it. */
char *kp_shape_text(const kp_shape *shape);

#endif
