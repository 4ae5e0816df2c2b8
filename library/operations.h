/* The operations and variants that are linked in, registered once, in static storage. */
#ifndef LIBRARY_OPERATIONS_H
#define LIBRARY_OPERATIONS_H

#include "core/params.h"

const kp_catalog *kp_linked_catalog(void);

static inline size_t kp_op_index(const kp_op *op)
{
    return (size_t)(op - kp_linked_catalog()->ops);
}

/* Not if it synchronises, declares a lower precision, or has a known defect that depends on data,
 * which the host never sees. */
bool kp_can_dispatch(const kp_impl *impl);

#endif
