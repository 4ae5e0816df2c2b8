/* The text of a plugin to start from. */
#ifndef HARNESS_PLUGIN_STARTER_H
#define HARNESS_PLUGIN_STARTER_H

#include "harness/catalog/catalog.h"

/* The caller frees each. */

/* A copy of the operation's plainest correct variant, under the new name; or null. */
char *kp_variant_starter(const kp_op *op, const char *name, kp_error *error);
/* The row-sum example, under the new name. */
char *kp_operation_starter(const char *name);

#endif
