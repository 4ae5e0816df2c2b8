/* hashgrid/paired: two lanes share each edge of a cell, and coarse levels cost L2 little.
 * Idea:     the limit is the number of random requests to L2. Pairs of lanes exchange corners, so
 * that both ends of an edge go in one request. Coarse levels are read from a copy that keeps a
 * cell's corners together, and summed in shared memory. A thread takes a coarse level with fine
 * ones, so that its arithmetic hides behind their requests. Gradients to the positions are
 * recomputed from the table, with no Jacobian. Accepts:  everything. A table that is not aligned to
 * its entries goes one feature at a time. Rounding: fp32 throughout, and one rounding to storage.
 * Table gradients add in no fixed order. Weakness: only the coherent hash keeps an edge in one
 * sector. With layout=aos, each level of a point is a request of its own.
 */
#include "variants/hashgrid/common/exchange.h"
#include "variants/hashgrid/common/sums.h"
#include "variants/hashgrid/paired/expanded.h"

namespace
{

constexpr int BLOCK = 256;
constexpr int FULL_BLOCK = 1024; /* for the kernel that takes all the shared memory */

enum { GROUP_KNOB, REUSE_KNOB };
const kp_knob reuse_knob = KP_KNOB("reuse", 1, 4, 1 << 30);
const kp_knob forward_knobs[] = {KP_KNOB("group", 1, 2, 4), reuse_knob, KP_END};
const kp_knob gradient_knobs[] = {KP_KNOB("group", 4, 2, 8), reuse_knob, KP_END};
const kp_knob scatter_knobs[] = {KP_KNOB("group", 4, 2, 8), KP_END};

enum pass { FORWARD, TO_POSITIONS, SECOND_ORDER };

/* What one point gathers, level by level. */
template <int D, int V, pass Pass>
struct gatherer {
    const grid_args &args;
    point<D> direction, gradient;

    __device__ __forceinline__ void add(const encoded_span &span, const cell<D> &c,
                                        const features<V> (&values)[1 << D])
    {
        const auto weight = [&](int k, int axis) {
            return Pass == SECOND_ORDER ? c.weight_along(direction, k, axis) : c.weight(k, axis);
        };
        if constexpr (Pass != TO_POSITIONS) {
            features<V> sum = {};
#pragma unroll
            for (int k = 0; k < 1 << D; k++)
                add_scaled(sum, values[k], weight(k, -1));
            span.store(Pass == FORWARD ? args.encoded : args.grad_grad_encoded, sum);
        }
        if constexpr (Pass != FORWARD) {
            const features<V> g = span.load<V>(args.grad_encoded);
#pragma unroll
            for (int d = 0; d < D; d++) {
                float sum = 0;
#pragma unroll
                for (int k = 0; k < 1 << D; k++)
                    sum = fmaf(weight(k, d), dot(g, values[k]), sum);
                gradient.at[d] += sum;
            }
        }
    }
};

/* A block takes every `step`th level, from first + blockIdx.y on. */
template <int D, int V, pass Pass>
__global__ void gather(const __grid_constant__ grid_args args,
                       const __grid_constant__ expanded_levels expanded, int first, int step)
{
    const int64_t i = kp_thread_index();
    const bool live = i < args.n;
    const point<D> x = load_point<D>(args.positions, live ? i : 0);
    gatherer<D, V, Pass> own = {args, {}, {}};
    if (Pass == SECOND_ORDER && live)
        own.direction = load_point<D>(args.grad_grad_positions, i);
    if (Pass != FORWARD && live && first > 0)
        own.gradient = load_point<D>(args.grad_positions, i);

    for (int l = first + blockIdx.y; l < args.levels; l += step) {
        const cell<D> c(args, l, x);
        const char *table = table_from(args, args.level[l].offset);
        uint32_t vector_ids[1 << D];
        if (l < expanded.count && find_expanded_vectors(args.level[l].resolution, c, vector_ids))
            table = expanded.of(l);
        else
            find_vectors(args, l, c, live, V, vector_ids);
        exchange_edges(vector_ids);
#pragma unroll 1
        for (int feature = 0; feature < args.features; feature += V) {
            features<V> values[1 << D];
            load_vectors(table + feature * storage_bytes(args.dtype), args.dtype, vector_ids,
                         values);
            exchange_edges(values);
            if (live)
                own.add(encoded_span(args, i, l, feature), c, values);
        }
    }
#pragma unroll
    for (int d = 0; d < D; d++)
        if (Pass != FORWARD && live)
            args.grad_positions[i * D + d] = own.gradient.at[d];
}

/* Groups of levels that add to grad_positions are launched in turn, so their order is fixed. */
template <int D, int V, pass Pass>
kp_status gather_levels(const grid_args &args, const kp_context *context)
{
    expanded_levels expanded = levels_to_expand(args, context->knobs[REUSE_KNOB], context);
    const int groups = static_cast<int>(
        max(kp_ceil_div(args.levels - expanded.count, context->knobs[GROUP_KNOB]), int64_t{1}));
    if (V != args.features)
        expanded.count = 0;
    KP_TRY((expand_levels<D, V>(args, expanded, context)));
    const int at_once = Pass == FORWARD ? groups : 1;
    for (int first = 0; first < groups; first += at_once)
        KP_TRY(kp_launch(gather<D, V, Pass>, {kp_ceil_div(args.n, BLOCK), at_once}, BLOCK, 0,
                         context, args, expanded, first, groups));
    return KP_OK;
}

template <pass Pass>
kp_status gather_all(const grid_args *args, const kp_context *context)
{
    return with_cell_shape<4>(*args, [&](auto dims, auto width) {
        return gather_levels<dims.value, width.value, Pass>(*args, context);
    });
}

/* The ends of an edge that share an aligned vector go as one atomic, and others by pairs of lanes.
 */
template <int V>
__device__ __forceinline__ void add_edge(float *sums, uint32_t (&vector_ids)[2],
                                         features<V> (&terms)[2])
{
    if constexpr (V <= 2) {
        if ((vector_ids[0] ^ vector_ids[1]) == 1 && kp_is_aligned(sums, sizeof terms)) {
            const bool reversed = vector_ids[0] & 1;
            features<2 * V> both;
#pragma unroll
            for (int f = 0; f < V; f++) {
                both.at[f] = reversed ? terms[1].at[f] : terms[0].at[f];
                both.at[V + f] = reversed ? terms[0].at[f] : terms[1].at[f];
            }
            add_to_vector(sums, vector_ids[0] / 2, both);
            vector_ids[0] = vector_ids[1] = NO_VECTOR;
        }
    }
    exchange_edges(vector_ids);
    exchange_edges(terms);
    add_to_vector(sums, vector_ids[0], terms[0]);
    add_to_vector(sums, vector_ids[1], terms[1]);
}

/* Adds one level of one point: to the cache, if the level is `cached` and there is room, else to
 * `sums`. */
template <int D, int V>
__device__ __forceinline__ void scatter_level(const grid_args &args, int l, int64_t i,
                                              const cell<D> &c, const float (&weights)[1 << D],
                                              const sum_cache<V> &cache, bool cached, float *sums)
{
    const bool live = i < args.n;
    uint32_t firsts[1 << D];
    find_vectors(args, l, c, live, V, firsts);
#pragma unroll 1
    for (int part = 0; part < args.features / V; part++) {
        const features<V> g =
            encoded_span(args, live ? i : 0, l, part * V).load<V>(args.grad_encoded);
#pragma unroll
        for (int edge = 0; edge < 1 << D; edge += 2) {
            uint32_t vector_ids[2];
            features<V> terms[2];
#pragma unroll
            for (int side = 0; side < 2; side++) {
                const uint32_t vector_id = firsts[edge + side];
                terms[side] = scaled(g, weights[edge + side]);
                const bool done =
                    vector_id == NO_VECTOR || (cached && cache.add(vector_id + part, terms[side]));
                vector_ids[side] = done ? NO_VECTOR : vector_id + part;
            }
            add_edge(sums, vector_ids, terms);
        }
    }
}

/* A block takes every gridDim.y'th level from blockIdx.y on, and caches the first if it is among
 * the `cached` coarsest. Weights are differentiated along `directions`, unless that is null. */
template <int D, int V>
__global__ void __launch_bounds__(FULL_BLOCK)
    scatter(const __grid_constant__ grid_args args, const float *directions, float *sums,
            int cached, uint32_t slots)
{
    KP_SHARED_DYNAMIC(shared, float);
    const int coarsest = blockIdx.y;
    const auto sums_of = [&](int l) { return sums + args.level[l].offset * args.features; };
    sum_cache<V> cache = {};
    if (coarsest < cached)
        cache.open(shared, slots, args.level[coarsest].size * (args.features / V));

    const int lane = threadIdx.x % 32;
    for (int64_t i = kp_thread_index(); i - lane < args.n; i += gridDim.x * FULL_BLOCK) {
        const point<D> x = load_point<D>(args.positions, min(i, args.n - 1));
        const point<D> v = directions ? load_point<D>(directions, min(i, args.n - 1)) : point<D>{};
        for (int l = coarsest; l < args.levels; l += gridDim.y) {
            const cell<D> c(args, l, x);
            float weights[1 << D];
#pragma unroll
            for (int k = 0; k < 1 << D; k++)
                weights[k] = directions ? c.weight_along(v, k) : c.weight(k);
            scatter_level(args, l, i, c, weights, cache, l < cached, sums_of(l));
        }
    }
    if (coarsest < cached)
        cache.flush(sums_of(coarsest));
}

template <int D, int V>
kp_status scatter_levels(const grid_args &args, const float *directions, float *sums,
                         const kp_context *context)
{
    const int64_t blocks =
        min(kp_ceil_div(args.n, FULL_BLOCK), int64_t{context->device->multiprocessors});
    const uint32_t slots = sum_cache<V>::most_slots(context->device);
    /* A level is worth caching if half of it fits, and a block meets each entry more than once. */
    const int64_t visits = (args.n << D) / max(blocks, int64_t{1});
    int cached = 0;
    while (cached < args.levels && args.level[cached].size <= visits / 2 &&
           args.level[cached].size * (args.features / V) <= 2 * slots)
        cached++;
    const int64_t groups =
        max(kp_ceil_div(args.levels, context->knobs[GROUP_KNOB]), int64_t{cached});
    return kp_launch(scatter<D, V>, {blocks, groups}, FULL_BLOCK,
                     cached ? slots * sum_cache<V>::SLOT_BYTES : 0, context, args, directions, sums,
                     cached, slots);
}

template <bool Second>
kp_status backward(const grid_args *args, const kp_context *context)
{
    return with_fp32_sums(*args, context, [&](float *sums) {
        return with_cell_shape<4>(*args, [&](auto dims, auto width) {
            return scatter_levels<dims.value, width.value>(
                *args, Second ? args->grad_grad_positions : nullptr, sums, context);
        });
    });
}

kp_status double_backward(const grid_args *args, const kp_context *context)
{
    KP_TRY(gather_all<SECOND_ORDER>(args, context));
    return backward<true>(args, context);
}

size_t gather_workspace(const grid_args *args, const kp_context *context)
{
    return levels_to_expand(*args, context->knobs[REUSE_KNOB], context).bytes();
}

size_t larger_workspace(const grid_args *args, const kp_context *context)
{
    return max(gather_workspace(args, context), sums_workspace(args, context));
}

} // namespace

KP_VARIANT(hashgrid_forward, .name = "paired", .summary = "one request an edge, or a coarse cell",
           .improves_on = "naive", .tile = FULL_BLOCK, .deterministic = true,
           .knobs = forward_knobs, .workspace = gather_workspace, .launch = gather_all<FORWARD>);
KP_VARIANT(hashgrid_backward, .name = "paired",
           .summary = "fp32 vector atomics, one request an edge", .improves_on = "naive",
           .tile = FULL_BLOCK, .knobs = scatter_knobs, .workspace = sums_workspace,
           .launch = backward<false>);
KP_VARIANT(hashgrid_backward_input, .name = "paired", .summary = "recomputed, with no Jacobian",
           .improves_on = "naive", .tile = FULL_BLOCK, .deterministic = true,
           .knobs = gradient_knobs, .workspace = gather_workspace,
           .launch = gather_all<TO_POSITIONS>);
KP_VARIANT(hashgrid_double_backward, .name = "paired", .summary = "one gather and one scatter",
           .improves_on = "naive", .tile = FULL_BLOCK, .knobs = gradient_knobs,
           .workspace = larger_workspace, .launch = double_backward);
