/* grid/factored: the transforms contract one axis at a time.
 * Idea:     the triple product of three axes' tables is a sum over z, then y, then x. That is about
 *           nc(la) nc(lb) steps a lane, where naive takes that many for each coefficient. A task
 *           gets only as many lanes as the batch's highest degree needs, so a warp holds several.
 * Accepts:  any momenta whose tables fit in shared memory: all, from 96 KiB a block on.
 * Rounding: sums in a fixed order, so reruns agree bit for bit.
 * Weakness: lanes have unequal shares, and the highest momenta in a batch size every team.
 */
#include "variants/grid/common/factored.h"

namespace
{

kp_status to_cxyz(const kp_grid_args *args, const kp_context *context)
{
    return launch_teams(pairs_to_polynomials<>, true, args, context, args->cab, args->cxyz_offsets,
                        args->cxyz);
}

kp_status to_cab(const kp_grid_args *args, const kp_context *context)
{
    return launch_teams(moments_to_pairs<>, false, args, context, args->cxyz, args->cxyz_offsets,
                        args->cab);
}

} // namespace

KP_VARIANT(cab_to_cxyz, .name = "factored", .summary = "one axis at a time, several tasks a warp",
           .improves_on = "naive", .deterministic = true, .refuses = refuses_large_tables,
           .launch = to_cxyz);
KP_VARIANT(cxyz_to_cab, .name = "factored", .summary = "one axis at a time, several tasks a warp",
           .improves_on = "naive", .deterministic = true, .refuses = refuses_large_tables,
           .launch = to_cab);
