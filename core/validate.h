/* Refuses descriptors that could not be worked with, and says what to mend. */
#ifndef CORE_VALIDATE_H
#define CORE_VALIDATE_H

#include "core/registry.h"

bool kp_validate_op(const kp_op *op, kp_error *error);
bool kp_validate_variant(const kp_op *op, const kp_impl *impl, kp_error *error);

/* How a plugin that sets no `.baseline`, or a results file that has none, names its baselines. */
static inline bool kp_is_named_naive(const char *name)
{
    return strncmp(name, "naive", strlen("naive")) == 0;
}

#endif
