/* hashgrid/naive: tiny-cuda-nn's kernels. A thread takes one level of one point.
 * Idea:     the baseline. Each corner is a load or an atomic addition of its own. The gradient to
 *           the positions goes by way of a stored Jacobian, which the source's forward pass writes.
 * Accepts:  layout=soa, and a Jacobian of under 2^32 values.
 * Rounding: weights and sums are held in the storage type; the Jacobian is fp32.
 * Weakness: it is wrong in 16 bits, and on levels where its 32-bit stride wraps. Two corners that
 *           share a sector still cost two requests.
 */
#include "variants/hashgrid/common/cell.h"
#include "variants/hashgrid/common/port.h"

namespace
{

constexpr int POINT_BLOCK = 128;

/* The source decides whether to hash by a stride that may have wrapped. */
__host__ __device__ bool source_hashes(const grid_args &args, int l, int dims, uint32_t *strides)
{
    uint32_t stride = 1;
    for (int d = 0; d < dims; d++) {
        const bool counted = stride <= args.level[l].size;
        strides[d] = counted ? stride : 0;
        stride *= counted ? args.level[l].resolution : 1;
    }
    return args.grid == KP_GRID_HASH && args.level[l].size < stride;
}

/* A cell on level blockIdx.y, with the first table element of each corner. */
template <int D>
struct source_cell : cell<D> {
    uint32_t elements[1 << D];
    int corners;

    __device__ __forceinline__ source_cell(const grid_args &args, int64_t i, int feature)
        : cell<D>(args, blockIdx.y, load_point<D>(args.positions, i)),
          corners(args.interpolation == KP_INTERPOLATE_NEAREST ? 1 : 1 << D)
    {
        uint32_t strides[D];
        this->number(args, source_hashes(args, blockIdx.y, D, strides), strides, elements);
        const kp_hashgrid_level &level = args.level[blockIdx.y];
#pragma unroll
        for (uint32_t &element : elements)
            element = (level.offset + element % level.size) * args.features + feature;
    }

    template <int V>
    __device__ __forceinline__ void load(const grid_args &args, int feature,
                                         features<V> (&values)[1 << D]) const
    {
        uint32_t vector_ids[1 << D];
#pragma unroll
        for (int k = 0; k < 1 << D; k++)
            vector_ids[k] = k < corners ? (elements[k] + feature) / V : NO_VECTOR;
        load_vectors(args.table, args.dtype, vector_ids, values);
    }
};

template <int D, int V>
__global__ void interpolate(const __grid_constant__ grid_args args)
{
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    const source_cell<D> c(args, i, 0);
    for (int feature = 0; feature < args.features; feature += V) {
        features<V> sum = {};
        with_storage(args.dtype, [&](auto zero) {
            const auto *table = static_cast<const decltype(zero) *>(args.table) + feature;
            add_in_storage(sum, table + c.elements[0], c.weight(0));
            if (c.corners == 1)
                return;
#pragma unroll
            for (int k = 1; k < 1 << D; k++)
                add_in_storage(sum, table + c.elements[k], c.weight(k));
        });
        encoded_span(args, i, blockIdx.y, feature).store(args.encoded, sum);
    }
}

/* jacobian is [levels * features, n, D]. */
template <int D, int V>
__global__ void differentiate(const __grid_constant__ grid_args args, float *jacobian)
{
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    const source_cell<D> c(args, i, 0);
    for (int feature = 0; feature < args.features; feature += V) {
        features<V> values[1 << D];
        c.load(args, feature, values);
#pragma unroll
        for (int d = 0; d < D; d++) {
            features<V> slope = {};
#pragma unroll
            for (int k = 0; k < 1 << D; k++)
                add_scaled(slope, values[k], c.weight(k, d));
#pragma unroll
            for (int f = 0; f < V; f++)
                jacobian[KP_ENCODED_INDEX(&args, i, blockIdx.y, feature + f) * D + d] = slope.at[f];
        }
    }
}

/* A thread a point: the Jacobian times grad_encoded, or else times grad_grad_positions. */
template <int D>
__global__ void contract(const __grid_constant__ grid_args args, const float *jacobian, bool second)
{
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    point<D> x = second ? load_point<D>(args.grad_grad_positions, i) : point<D>{};
    for (int row = 0; row < args.levels * args.features; row++) {
        const encoded_span span(args, i, 0, row);
        const point<D> slope = load_point<D>(jacobian, span.first);
        features<1> g = second ? features<1>{} : span.load<1>(args.grad_encoded);
#pragma unroll
        for (int d = 0; d < D; d++) {
            if (second)
                g.at[0] += slope.at[d] * x.at[d];
            else
                x.at[d] += slope.at[d] * g.at[0];
        }
        if (second)
            span.store(args.grad_grad_encoded, g);
    }
    for (int d = 0; d < D && !second; d++)
        args.grad_positions[i * D + d] = x.at[d];
}

/* In the double backward, every corner gets one addition for each axis. */
template <int D, int V, bool Second>
__global__ void scatter(const __grid_constant__ grid_args args, void *sums, kp_dtype sums_dtype)
{
    const pair_thread<V> own(args);
    if (own.point >= args.n)
        return;
    const source_cell<D> c(args, own.point, own.feature);
    const features<V> g = own.gradient(args);
    with_storage(sums_dtype, [&](auto zero) {
        using T = decltype(zero);
#pragma unroll
        for (int axis = Second ? 0 : -1; axis < (Second ? D : 0); axis++) {
            const float along = Second ? args.grad_grad_positions[own.point * D + axis] : 1;
#pragma unroll
            for (int k = 0; k < 1 << D; k++) {
                const float weight = rounded<T>(along * c.weight(k, axis));
                if (k < c.corners)
                    add_atomically(static_cast<T *>(sums) + c.elements[k], scaled(g, weight));
            }
        }
    });
}

template <int D, int V>
__global__ void second_order_to_positions(const __grid_constant__ grid_args args)
{
    const pair_thread<V> own(args);
    if (own.point >= args.n)
        return;
    const source_cell<D> c(args, own.point, own.feature);
    const features<V> g = own.gradient(args);
    const point<D> v = load_point<D>(args.grad_grad_positions, own.point);
    features<V> values[1 << D];
    c.load(args, 0, values);
#pragma unroll
    for (int d = 0; d < D; d++) {
        float sum = 0;
#pragma unroll
        for (int k = 0; k < 1 << D; k++)
            sum += c.weight_along(v, k, d) * dot(g, values[k]);
        atomicAdd(&args.grad_positions[own.point * D + d], sum);
    }
}

kp_status forward(const grid_args *args, const kp_context *context)
{
    return with_cell_shape<4>(*args, [&](auto dims, auto width) {
        return kp_launch(interpolate<dims.value, width.value>, level_grid(args, 1, FORWARD_BLOCK),
                         FORWARD_BLOCK, 0, context, *args);
    });
}

template <bool Second>
kp_status backward(const grid_args *args, const kp_context *context)
{
    return with_cell_shape<2>(*args, [&](auto dims, auto width) {
        const auto kernel = scatter<dims.value, width.value, Second>;
        const kp_extent grid = level_grid(args, args->features / width.value, BACKWARD_BLOCK);
        return with_source_sums(*args, width.value, context, [&](void *sums, kp_dtype dtype) {
            return kp_launch(kernel, grid, BACKWARD_BLOCK, 0, context, *args, sums, dtype);
        });
    });
}

template <bool Second>
kp_status through_jacobian(const grid_args *args, const kp_context *context)
{
    auto *jacobian = static_cast<float *>(context->workspace);
    return with_cell_shape<2>(*args, [&](auto dims, auto width) {
        KP_TRY(kp_launch(differentiate<dims.value, width.value>, level_grid(args, 1, FORWARD_BLOCK),
                         FORWARD_BLOCK, 0, context, *args, jacobian));
        return kp_launch(contract<dims.value>, kp_ceil_div(args->n, POINT_BLOCK), POINT_BLOCK, 0,
                         context, *args, jacobian, Second);
    });
}

kp_status double_backward(const grid_args *args, const kp_context *context)
{
    KP_TRY(through_jacobian<true>(args, context));
    KP_TRY(backward<true>(args, context));
    KP_TRY(kp_zero(args->grad_positions, args->n * args->dims * sizeof(float), context));
    return with_cell_shape<2>(*args, [&](auto dims, auto width) {
        return kp_launch(second_order_to_positions<dims.value, width.value>,
                         level_grid(args, args->features / width.value, BACKWARD_BLOCK),
                         BACKWARD_BLOCK, 0, context, *args);
    });
}

size_t jacobian_bytes(const grid_args *args, const kp_context *)
{
    return args->n * args->levels * args->features * args->dims * sizeof(float);
}

size_t larger_workspace(const grid_args *args, const kp_context *context)
{
    return max(jacobian_bytes(args, context), sums_workspace(args, context));
}

bool stride_wraps(const grid_args *args)
{
    uint32_t strides[KP_HASHGRID_MAX_DIMS];
    for (int l = 0; l < args->levels; l++)
        if (args->level[l].axes == 0 && !source_hashes(*args, l, args->dims, strides))
            return true;
    return false;
}

bool interpolates_in_16_bits(const grid_args *args)
{
    return is_16_bit(args) && args->interpolation != KP_INTERPOLATE_NEAREST;
}

const kp_defect wrapped = KP_PARAMETER_DEFECT(
    "wrapped_stride", "where its 32-bit stride wraps, a level is not hashed and ignores an axis",
    stride_wraps);
const kp_defect forward_defects[] = {
    wrapped,
    KP_PARAMETER_DEFECT("short_sums", "it rounds each weight and the running sum to 16 bits",
                        interpolates_in_16_bits),
    KP_END};
const kp_defect table_defects[] = {wrapped,
                                   KP_PARAMETER_DEFECT("short_sums",
                                                       "it sums the table's gradient in 16 bits",
                                                       sums_in_16_bits<grid_args>),
                                   KP_END};
const kp_defect position_defects[] = {wrapped, KP_END};

} // namespace

KP_VARIANT(hashgrid_forward, .name = "naive", .summary = "a thread a point and level",
           .tile = FORWARD_BLOCK, .deterministic = true, .defects = forward_defects,
           .refuses = refuses, .launch = forward, .baseline = true);
KP_VARIANT(hashgrid_backward, .name = "naive", .summary = "an atomic a corner, in the storage type",
           .tile = BACKWARD_BLOCK, .defects = table_defects, .refuses = refuses,
           .workspace = sums_workspace, .launch = backward<false>, .baseline = true);
KP_VARIANT(hashgrid_backward_input, .name = "naive", .summary = "stores the Jacobian, then sums it",
           .tile = FORWARD_BLOCK, .deterministic = true, .defects = position_defects,
           .refuses = refuses, .workspace = jacobian_bytes, .launch = through_jacobian<false>,
           .baseline = true);
KP_VARIANT(hashgrid_double_backward, .name = "naive", .summary = "a pass for each of the terms",
           .tile = FORWARD_BLOCK, .defects = table_defects, .refuses = refuses,
           .workspace = larger_workspace, .launch = double_backward, .baseline = true);
