/* An operation's description as JSON, for `kernproof list`. */
#ifndef HARNESS_CATALOG_DESCRIBE_H
#define HARNESS_CATALOG_DESCRIBE_H

#include "harness/catalog/catalog.h"

cJSON *kp_describe_op(const kp_op *op);

/* Adds the members computes_in and accumulates_in, where the variant declares them. */
void kp_add_precision(cJSON *object, const kp_variant *variant);

/* Adds "family", if the operation has one: the folder of its header under kernels/. */
void kp_add_family(cJSON *object, const kp_op *op);

#endif
