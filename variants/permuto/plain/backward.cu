/* permuto_backward/plain: a thread takes every level of one point, for both gradients.
 * Idea:     the definition, with none of `naive`'s defects: the file to start a variant from.
 * Accepts:  everything. D is the number of dimensions, or 0 on the general path. In 16 bits, the
 *           table's sums take a workspace of 4 bytes a value.
 * Rounding: fp32 throughout, and one rounding to storage. The table's sums are in no fixed order.
 * Weakness: all the atomics of a coarse level fall on a few hundred entries.
 */
#include "variants/hashgrid/common/sums.h"
#include "variants/permuto/common/simplex.h"

namespace
{

constexpr int BLOCK = 256;

template <int D>
__global__ void gradients(const __grid_constant__ lattice_args args, float *sums)
{
    constexpr int V = WIDTH<D>;
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    float to_position[CAPACITY<D>] = {};
    for (int l = 0; l < args.levels; l++) {
        const simplex<D> s(args, l, args.positions + i * args.dims);
        const int64_t first_entry = int64_t{l} << args.log2_size;
        float to_weights[CAPACITY<D> + 1] = {};
        for (int feature = 0; feature < args.features; feature += V) {
            const features<V> g = encoded_span(args, i, l, feature).load<V>(args.grad_encoded);
            features<V> values[CAPACITY<D> + 1];
            load_vectors(table_from(args, first_entry) + feature * storage_bytes(args.dtype),
                         args.dtype, s.vector_ids, values);
            repeat<D>(s.dims + 1, [&](int k) {
                to_weights[k] += dot(g, values[k]);
                add_to_vector(sums + first_entry * args.features + feature, s.vector_ids[k],
                              scaled(g, s.weights[k]));
            });
        }
        s.add_position_gradient(args, l, to_weights, to_position);
    }
    repeat<D>(dims_of<D>(args),
              [&](int d) { args.grad_positions[i * args.dims + d] = to_position[d]; });
}

kp_status launch(const lattice_args *args, const kp_context *context)
{
    const auto kernel =
        args->dims == 3 && vector_width(*args, 2) == 2 ? gradients<3> : gradients<0>;
    return with_fp32_sums(*args, context, [&](float *sums) {
        return kp_launch(kernel, kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, *args, sums);
    });
}

} // namespace

KP_VARIANT(permuto_backward, .name = "plain", .summary = "a thread a point, with fp32 atomics",
           .tile = BLOCK, .workspace = sums_workspace, .launch = launch);
