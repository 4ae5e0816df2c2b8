/* The values that an operation's `prepare` derives. The library never takes a caller's word for
 * them: it derives them again, or where that would read tensors, holds them to a checksum. */
#ifndef LIBRARY_DERIVED_H
#define LIBRARY_DERIVED_H

#include "library/arguments.h"

/* Runs `prepare`. */
kp_status kp_derive(const kp_op *op, kp_any_args *args);

/* The same, for an operation that is not ragged, through a cache: deriving a grid's level scales
 * takes longer than all the rest of a call. It never waits for another thread. */
kp_status kp_derive_cached(const kp_op *op, kp_any_args *args);

/* Notes in a ragged operation's arguments whether `prepare` has just accepted them. */
void kp_mark_prepared(const kp_op *op, void *args, size_t size, bool accepted);
/* Whether it did, and neither the parameters nor the derived values have changed since. */
bool kp_is_prepared(const kp_op *op, const kp_any_args *args);

#endif
