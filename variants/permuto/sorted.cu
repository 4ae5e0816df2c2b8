/* permuto/sorted: the simplex is found in registers, once for both gradients.
 * Idea:     with a point's coordinates sorted, weights and hashes follow by differences and
 *           additions (common/simplex.h). Both gradients come from one simplex, and coarse levels
 *           are summed in shared memory. The kernels, which `blocked` shares, are in
 *           common/passes.h.
 * Accepts:  everything. One feature, a misaligned table, and dimensions outside 2 to 8 take a
 *           general path.
 * Rounding: fp32 throughout, and one rounding to storage. Gradients add in no fixed order.
 * Weakness: the hash scatters a simplex's vertices, so each is a request to L2 of its own.
 */
#include "variants/permuto/common/passes.h"

namespace
{

const kp_knob forward_knobs[] = {KP_KNOB("group", 1, 2, 4), KP_END};
const kp_knob backward_knobs[] = {KP_KNOB("group", 2, 1, 4), KP_END};

kp_status forward(const lattice_args *args, const kp_context *context)
{
    return with_lattice_dims(*args, [&](auto dims) {
        return gather_levels<dims.value>(*args, hashed_order{}, context->knobs[GROUP_KNOB],
                                         context);
    });
}

kp_status backward(const lattice_args *args, const kp_context *context)
{
    return with_lattice_dims(
        *args, [&](auto dims) { return backward_in_place<dims.value>(*args, context); });
}

} // namespace

KP_VARIANT(permuto_forward, .name = "sorted",
           .summary = "the simplex in registers, hashed by steps", .improves_on = "naive",
           .tile = BLOCK, .deterministic = true, .knobs = forward_knobs, .launch = forward);
KP_VARIANT(permuto_backward, .name = "sorted", .summary = "one pass; coarse levels summed on chip",
           .improves_on = "naive", .tile = FULL_BLOCK<3>, .knobs = backward_knobs,
           .workspace = sums_workspace, .launch = backward);
