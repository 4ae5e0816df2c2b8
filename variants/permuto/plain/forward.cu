/* permuto_forward/plain: a thread takes one level of one point.
 * Idea:     the definition, with none of `naive`'s defects: the file to start a variant from.
 * Accepts:  everything. D is the number of dimensions, or 0 on the general path.
 * Rounding: fp32 throughout, and one rounding to storage.
 * Weakness: each vertex is a request to L2 of its own.
 */
#include "variants/permuto/common/simplex.h"

namespace
{

constexpr int BLOCK = 256;

template <int D>
__global__ void interpolate(const __grid_constant__ lattice_args args)
{
    constexpr int V = WIDTH<D>;
    const int64_t i = kp_thread_index();
    const int l = blockIdx.y;
    if (i >= args.n)
        return;
    const simplex<D> s(args, l, args.positions + i * args.dims);
    const char *table = table_from(args, int64_t{l} << args.log2_size);
    for (int feature = 0; feature < args.features; feature += V) {
        features<V> values[CAPACITY<D> + 1];
        load_vectors(table + feature * storage_bytes(args.dtype), args.dtype, s.vector_ids, values);
        features<V> sum = {};
        repeat<D>(s.dims + 1, [&](int k) { add_scaled(sum, values[k], s.weights[k]); });
        encoded_span(args, i, l, feature).store(args.encoded, sum);
    }
}

kp_status launch(const lattice_args *args, const kp_context *context)
{
    const kp_extent grid(kp_ceil_div(args->n, BLOCK), args->levels);
    const auto kernel =
        args->dims == 3 && vector_width(*args, 2) == 2 ? interpolate<3> : interpolate<0>;
    return kp_launch(kernel, grid, BLOCK, 0, context, *args);
}

} // namespace

KP_VARIANT(permuto_forward, .name = "plain", .summary = "a thread a point and level, in fp32",
           .tile = BLOCK, .deterministic = true, .launch = launch);
