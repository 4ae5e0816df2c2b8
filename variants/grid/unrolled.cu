/* grid/unrolled: a thread transforms a task, in registers.
 * Idea:     `factored` spends most of its instructions on loops and on indices into its tables.
 *           For s, p and d shells there are only nine pairs of momenta, so each gets straight-line
 *           code (common/unrolled.h), and a block sorts its tasks so that a warp runs few of them.
 * Accepts:  func=100, and momenta up to 2.
 * Rounding: sums in a fixed order, so reruns agree bit for bit.
 * Weakness: a thread's loads and stores are not coalesced with its neighbours'.
 */
#include "variants/grid/common/unrolled.h"

namespace
{

const char *refuses(const kp_grid_args *args, const kp_context *)
{
    return fits_unrolled(args) ? nullptr : "it takes func=100, and momenta up to 2";
}

kp_status to_cxyz(const kp_grid_args *args, const kp_context *context)
{
    return launch_unrolled<true>(args, args->cxyz_offsets, args->cab, args->cxyz, context);
}

kp_status to_cab(const kp_grid_args *args, const kp_context *context)
{
    return launch_unrolled<false>(args, args->cxyz_offsets, args->cxyz, args->cab, context);
}

} // namespace

KP_VARIANT(cab_to_cxyz, .name = "unrolled",
           .summary = "a thread a task, in registers, up to d shells", .improves_on = "factored",
           .deterministic = true, .refuses = refuses, .launch = to_cxyz);
KP_VARIANT(cxyz_to_cab, .name = "unrolled",
           .summary = "a thread a task, in registers, up to d shells", .improves_on = "factored",
           .deterministic = true, .refuses = refuses, .launch = to_cab);
