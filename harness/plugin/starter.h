/* The text of a plugin to start from. */
#ifndef HARNESS_PLUGIN_STARTER_H
#define HARNESS_PLUGIN_STARTER_H

#include "harness/catalog/catalog.h"

/* The caller frees each. */

/* Under the new name, a copy of the shortest file that holds the operation's kernel and registers
 * one variant, which has no known defect and takes the default parameters; or null. */
char *kp_variant_starter(const kp_op *op, const char *name, kp_error *error);
/* The row-sum example, under the new name. */
char *kp_operation_starter(const char *name);

#endif
