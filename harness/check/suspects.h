/* Compares a whole output with another variant's, on the back end, and names the elements that
 * differ most for the bounds around them. It decides nothing: that is for the reference. */
#ifndef HARNESS_CHECK_SUSPECTS_H
#define HARNESS_CHECK_SUSPECTS_H

#include "harness/check/buffers.h"

/* Of the back end's memory, for a search's own use. */
enum { KP_SUSPECTS_SCRATCH_BYTES = 1 << 16 };

/* `other` is laid out as the output that `sample` belongs to. The result has only its tensor,
 * tolerance and indices, which are in no order and may repeat. Free it with kp_expected_free. */
kp_expected kp_find_suspects(const kp_buffers *buffers, const kp_expected *sample,
                             const void *other, void *scratch);

#endif
