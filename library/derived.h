/* Runs `prepare` for a caller, and remembers each operation's last outcome: deriving a grid's level
 * scales takes longer than all the rest of a call. */
#ifndef LIBRARY_DERIVED_H
#define LIBRARY_DERIVED_H

#include "library/arguments.h"

/* For an operation whose `prepare` reads no tensor. It never waits for another thread. */
kp_status kp_derive(const kp_known_op *op, kp_any_args *args);

#endif
