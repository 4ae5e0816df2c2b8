/* permuto/naive: a thread takes one level of one point, with tiny-cuda-nn's lattice functions.
 * Idea:     the baseline. Weights are added into an array indexed by rank, and each vertex's key is
 *           built and hashed afresh. The two gradients are separate passes.
 * Accepts:  layout=soa, and under 2^32 values of features times dimensions.
 * Rounding: the interpolation and the table's gradient are summed in the storage type.
 * Weakness: it is wrong in 16 bits. An array indexed by rank may go to local memory, and all the
 *           atomics of a coarse level fall on a few hundred entries.
 */
#include "variants/hashgrid/common/port.h"
#include "variants/permuto/common/lattice.h"

namespace
{

/* The simplex on level blockIdx.y. */
template <int D>
struct source_simplex {
    const dims_of<D> dims;
    float elevated[CAPACITY<D> + 1];
    uint32_t nearest[CAPACITY<D> + 1]; /* the vertex of remainder 0; signed values */
    int rank[CAPACITY<D> + 1];

    __device__ __forceinline__ source_simplex(const lattice_args &args, int64_t i) : dims(args)
    {
        elevate<D>(args, blockIdx.y, args.positions + i * dims, elevated);
        const auto span = static_cast<float>(dims + 1);
        uint32_t sum = 0;
        repeat<D>(dims + 1, [&](int j) {
            const float up = ceilf(elevated[j] * (1 / span)) * span;
            const float down = floorf(elevated[j] * (1 / span)) * span;
            nearest[j] = __float2int_rz(up - elevated[j] < elevated[j] - down ? up : down);
            sum += nearest[j];
            rank[j] = 0;
        });
        rank_residuals(static_cast<int>(sum) / (dims + 1));
    }

    __device__ __forceinline__ float residual(int j) const
    {
        return elevated[j] - static_cast<float>(static_cast<int>(nearest[j]));
    }

    __device__ __forceinline__ void rank_residuals(int excess)
    {
        repeat<D>(dims, [&](int j) {
            repeat<D>(dims + 1, [&](int other) {
                rank[j] += other > j && residual(j) < residual(other);
                rank[other] += other > j && !(residual(j) < residual(other));
            });
        });
        repeat<D>(dims + 1, [&](int j) {
            rank[j] += excess;
            const int wrap = rank[j] < 0 ? dims + 1 : rank[j] > dims ? -(dims + 1) : 0;
            nearest[j] += wrap;
            /* The source has no clamp, and writes out of bounds when a position is huge. */
            rank[j] = min(max(rank[j] + wrap, 0), dims);
        });
    }

    /* Adds to weights that start at zero. The last is scratch. */
    __device__ __forceinline__ void add_barycentric_weights(float (&weights)[CAPACITY<D> + 2]) const
    {
        repeat<D>(dims + 1, [&](int j) {
            const float share = residual(j) * (1 / static_cast<float>(dims + 1));
            weights[dims - rank[j]] += share;
            weights[dims + 1 - rank[j]] -= share;
        });
        weights[0] += 1 + weights[dims + 1];
    }

    /* The first table element of vertex k. */
    __device__ __forceinline__ uint32_t element(const lattice_args &args, int k) const
    {
        uint32_t hash = 0;
        repeat<D>(dims, [&](int d) {
            hash = (hash + nearest[d] + k - (rank[d] > dims - k ? dims + 1 : 0)) * KP_HASH_BASE;
        });
        const uint32_t size = 1U << args.log2_size;
        return (blockIdx.y * size + hash % size) * args.features;
    }
};

template <int D>
__global__ void interpolate(const __grid_constant__ lattice_args args)
{
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    const source_simplex<D> s(args, i);
    float weights[CAPACITY<D> + 2] = {};
    s.add_barycentric_weights(weights);
    uint32_t elements[CAPACITY<D> + 1];
    repeat<D>(s.dims + 1, [&](int k) { elements[k] = s.element(args, k); });
#pragma unroll 1
    for (int feature = 0; feature < args.features; feature += WIDTH<D>) {
        features<WIDTH<D>> sum = {};
        with_storage(args.dtype, [&](auto zero) {
            const auto *table = static_cast<const decltype(zero) *>(args.table) + feature;
            repeat<D>(s.dims + 1,
                      [&](int k) { add_in_storage(sum, table + elements[k], weights[k]); });
        });
        encoded_span(args, i, blockIdx.y, feature).store(args.encoded, sum);
    }
}

template <int D>
__global__ void to_table(const __grid_constant__ lattice_args args, void *sums, kp_dtype sums_dtype)
{
    const pair_thread<WIDTH<D>> own(args);
    if (own.point >= args.n)
        return;
    const source_simplex<D> s(args, own.point);
    float weights[CAPACITY<D> + 2] = {};
    s.add_barycentric_weights(weights);
    const features<WIDTH<D>> g = own.gradient(args);
    uint32_t elements[CAPACITY<D> + 1];
    repeat<D>(s.dims + 1, [&](int k) { elements[k] = s.element(args, k) + own.feature; });
    with_storage(sums_dtype, [&](auto zero) {
        repeat<D>(s.dims + 1, [&](int k) {
            add_atomically(static_cast<decltype(zero) *>(sums) + elements[k],
                           scaled(g, weights[k]));
        });
    });
}

template <int D>
__global__ void to_positions(const __grid_constant__ lattice_args args)
{
    constexpr int V = WIDTH<D>;
    const pair_thread<V> own(args);
    if (own.point >= args.n)
        return;
    const source_simplex<D> s(args, own.point);
    const features<V> g = own.gradient(args);
    float dots[CAPACITY<D> + 2];
    with_storage(args.dtype, [&](auto zero) {
        const auto *table = static_cast<const decltype(zero) *>(args.table) + own.feature;
        repeat<D>(s.dims + 1, [&](int k) {
            features<V> values = {};
            add_in_storage(values, table + s.element(args, k), 1);
            dots[k] = dot(g, values);
        });
    });
    dots[s.dims + 1] = dots[0];
    float gradient[CAPACITY<D> + 1];
    repeat<D>(s.dims + 1, [&](int j) {
        gradient[j] = (dots[s.dims - s.rank[j]] - dots[s.dims + 1 - s.rank[j]]) *
                      (1 / static_cast<float>(s.dims + 1));
    });
    elevate_transposed<D>(args, blockIdx.y, gradient, [&](int d, float term) {
        atomicAdd(&args.grad_positions[own.point * s.dims + d], term);
    });
}

kp_status forward(const lattice_args *args, const kp_context *context)
{
    return with_lattice_dims(*args, [&](auto dims) {
        return kp_launch(interpolate<dims.value>, level_grid(args, 1, FORWARD_BLOCK), FORWARD_BLOCK,
                         0, context, *args);
    });
}

kp_status backward(const lattice_args *args, const kp_context *context)
{
    KP_TRY(kp_zero(args->grad_positions, args->n * args->dims * sizeof(float), context));
    return with_lattice_dims(*args, [&](auto dims) {
        constexpr int D = dims.value;
        const kp_extent grid = level_grid(args, args->features / WIDTH<D>, BACKWARD_BLOCK);
        KP_TRY(kp_launch(to_positions<D>, grid, BACKWARD_BLOCK, 0, context, *args));
        return with_source_sums(*args, WIDTH<D>, context, [&](void *sums, kp_dtype dtype) {
            return kp_launch(to_table<D>, grid, BACKWARD_BLOCK, 0, context, *args, sums, dtype);
        });
    });
}

const kp_defect forward_defects[] = {
    KP_PARAMETER_DEFECT("short_sums", "it rounds each weight and the running sum to 16 bits",
                        is_16_bit<lattice_args>),
    KP_END};
const kp_defect backward_defects[] = {KP_PARAMETER_DEFECT("short_sums",
                                                          "it sums the table's gradient in 16 bits",
                                                          sums_in_16_bits<lattice_args>),
                                      KP_END};

} // namespace

KP_VARIANT(permuto_forward, .name = "naive", .summary = "a thread a point and level",
           .tile = FORWARD_BLOCK, .deterministic = true, .defects = forward_defects,
           .refuses = refuses, .launch = forward, .baseline = true);
KP_VARIANT(permuto_backward, .name = "naive", .summary = "a pass for each gradient, all by atomics",
           .tile = BACKWARD_BLOCK, .defects = backward_defects, .refuses = refuses,
           .workspace = sums_workspace, .launch = backward, .baseline = true);
