/* Refuses descriptors that the harness could not work with, and says what to mend. */
#ifndef HARNESS_CATALOG_VALIDATE_H
#define HARNESS_CATALOG_VALIDATE_H

#include "harness/catalog/catalog.h"

bool kp_validate_op(const kp_op *op, kp_error *error);
bool kp_validate_variant(const kp_op *op, const kp_impl *impl, kp_error *error);

#endif
