/* An operation's description as JSON, for `kernproof list`. */
#ifndef HARNESS_CATALOG_DESCRIBE_H
#define HARNESS_CATALOG_DESCRIBE_H

#include "harness/catalog/catalog.h"

cJSON *kp_describe_op(const kp_op *op);

#endif
