/* The forward and backward passes of the tuned variants. An `Order` says where the entries lie:
 *
 *   order.load(args, level, part, vector_ids, values)   reads a simplex's entries
 *   order.route(vector_ids, terms)                      turns them into places in the sums
 *
 * Every lane of a warp makes those calls. */
#ifndef VARIANTS_PERMUTO_COMMON_PASSES_H
#define VARIANTS_PERMUTO_COMMON_PASSES_H

#include "variants/hashgrid/common/sums.h"
#include "variants/permuto/common/simplex.h"

namespace
{

constexpr int BLOCK = 256;
/* For the kernel that takes all the shared memory. More dimensions need more registers. */
template <int D>
constexpr int FULL_BLOCK = D == 2 || D == 3 ? 1024 : 512;

enum { GROUP_KNOB }; /* how many levels a thread takes */

/* The table's own. */
struct hashed_order {
    template <int V, int Count>
    __device__ __forceinline__ void load(const lattice_args &args, int level, int part,
                                         const uint32_t (&vector_ids)[Count],
                                         features<V> (&values)[Count]) const
    {
        const char *table = table_from(args, int64_t{level} << args.log2_size);
        load_vectors(table + part * V * storage_bytes(args.dtype), args.dtype, vector_ids, values);
    }

    template <int V, int Count>
    __device__ __forceinline__ void route(uint32_t (&)[Count], features<V> (&)[Count]) const
    {
    }
};

/* A block takes levels blockIdx.y, blockIdx.y + gridDim.y and so on. */
template <int D, typename Order>
__global__ void gather(const __grid_constant__ lattice_args args,
                       const __grid_constant__ Order order)
{
    constexpr int V = WIDTH<D>;
    const int dims = dims_of<D>(args);
    const int64_t i = kp_thread_index();
    if (i - threadIdx.x % 32 >= args.n)
        return;
    float x[CAPACITY<D>];
    repeat<D>(dims, [&](int d) { x[d] = args.positions[min(i, args.n - 1) * dims + d]; });
#pragma unroll 1
    for (int l = blockIdx.y; l < args.levels; l += gridDim.y) {
        const simplex<D> s(args, l, x);
#pragma unroll 1
        for (int part = 0; part < args.features / V; part++) {
            features<V> values[CAPACITY<D> + 1];
            order.load(args, l, part, s.vector_ids, values);
            features<V> sum = {};
            repeat<D>(dims + 1, [&](int k) { add_scaled(sum, values[k], s.weights[k]); });
            if (i < args.n)
                encoded_span(args, i, l, part * V).store(args.encoded, sum);
        }
    }
}

template <int D, typename Order>
kp_status gather_levels(const lattice_args &args, const Order &order, int group,
                        const kp_context *context)
{
    const kp_extent grid(kp_ceil_div(args.n, BLOCK), kp_ceil_div(args.levels, group));
    return kp_launch(gather<D, Order>, grid, BLOCK, 0, context, args, order);
}

/* Adds one level of one point to the table's gradient, by way of the cache if it is `cached`. */
template <int D, typename Order>
__device__ __forceinline__ void
scatter_level(const lattice_args &args, const Order &order, int l, int64_t i, const float *x,
              const sum_cache<WIDTH<D>> &cache, bool cached, float *sums, float *gradient)
{
    constexpr int V = WIDTH<D>;
    const simplex<D> s(args, l, x);
    float dots[CAPACITY<D> + 1] = {};
#pragma unroll 1
    for (int part = 0; part < args.features / V; part++) {
        const features<V> g =
            encoded_span(args, min(i, args.n - 1), l, part * V).load<V>(args.grad_encoded);
        features<V> values[CAPACITY<D> + 1];
        order.load(args, l, part, s.vector_ids, values);
        features<V> terms[CAPACITY<D> + 1];
        uint32_t vector_ids[CAPACITY<D> + 1];
        repeat<D>(s.dims + 1, [&](int k) {
            dots[k] += dot(g, values[k]);
            terms[k] = i < args.n ? scaled(g, s.weights[k]) : features<V>{};
            vector_ids[k] = s.vector_ids[k] + part;
        });
        order.route(vector_ids, terms);
        repeat<D>(s.dims + 1, [&](int k) {
            if (!cached || !cache.add(vector_ids[k], terms[k]))
                add_to_vector(sums, vector_ids[k], terms[k]);
        });
    }
    s.add_position_gradient(args, l, dots, gradient);
}

/* Adds a warp's gradients, from point `first` on. Lanes exchange them, so that each instruction
 * covers adjacent floats and a sector is sent once. */
template <int D>
__device__ __forceinline__ void add_to_positions(const lattice_args &args, int64_t first,
                                                 const float *gradient)
{
    const int dims = dims_of<D>(args);
    repeat<D>(dims, [&](int round) {
        const int place = 32 * round + threadIdx.x % 32;
        float term = 0;
        repeat<D>(dims, [&](int d) {
            const float offered = __shfl_sync(KP_ALL_LANES, gradient[d], place / dims);
            term = place % dims == d ? offered : term;
        });
        if (first + place / dims < args.n)
            atomicAdd(&args.grad_positions[first * dims + place], term);
    });
}

/* For each of the coarsest levels, how many slots a copy of it needs. */
struct cached_levels {
    int count;
    uint32_t slots;
    uint32_t room[KP_PERMUTO_MAX_LEVELS];
};

/* A block takes its levels as in `gather`, and may cache the first. */
template <int D, typename Order>
__global__ void __launch_bounds__(FULL_BLOCK<D>)
    scatter(const __grid_constant__ lattice_args args, const __grid_constant__ Order order,
            float *sums, const __grid_constant__ cached_levels cached)
{
    KP_SHARED_DYNAMIC(shared, float);
    const int dims = dims_of<D>(args);
    const int coarsest = blockIdx.y;
    const auto sums_of = [&](int l) {
        return sums + (int64_t{l} << args.log2_size) * args.features;
    };
    sum_cache<WIDTH<D>> cache = {};
    if (coarsest < cached.count)
        cache.open(shared, cached.slots, cached.room[coarsest]);

    const int lane = threadIdx.x % 32;
    for (int64_t i = kp_thread_index(); i - lane < args.n; i += gridDim.x * FULL_BLOCK<D>) {
        float x[CAPACITY<D>];
        float gradient[CAPACITY<D>] = {};
        repeat<D>(dims, [&](int d) { x[d] = args.positions[min(i, args.n - 1) * dims + d]; });
#pragma unroll 1
        for (int l = coarsest; l < args.levels; l += gridDim.y)
            scatter_level<D>(args, order, l, i, x, cache, l < cached.count, sums_of(l), gradient);
        add_to_positions<D>(args, i - lane, gradient);
    }
    if (coarsest < cached.count)
        cache.flush(sums_of(coarsest));
}

/* A level is worth caching if most of it fits, and a block meets each vertex more than once. */
template <int V>
cached_levels levels_to_cache(const lattice_args &args, int64_t blocks, const kp_context *context)
{
    cached_levels cached = {0, sum_cache<V>::most_slots(context->device), {}};
    const double visits = static_cast<double>(args.n) * (args.dims + 1) / fmax(blocks, 1);
    for (; cached.count < args.levels; cached.count++) {
        const double vertices =
            fmin(kp_permuto_vertices(&args, cached.count, args.dims + 2), ldexp(1, args.log2_size));
        const double vectors = vertices * args.features / V;
        if (2 * vertices > visits || vectors > cached.slots)
            break;
        cached.room[cached.count] = static_cast<uint32_t>(3 * vectors) + 1;
    }
    return cached;
}

/* Adds to `sums`, and overwrites grad_positions. */
template <int D, typename Order>
kp_status scatter_levels(const lattice_args &args, const Order &order, float *sums,
                         const kp_context *context)
{
    const int64_t blocks =
        min(kp_ceil_div(args.n, FULL_BLOCK<D>), int64_t{context->device->multiprocessors});
    const cached_levels cached = levels_to_cache<WIDTH<D>>(args, blocks, context);
    const int64_t passes =
        max(kp_ceil_div(args.levels, context->knobs[GROUP_KNOB]), int64_t{cached.count});
    const size_t bytes = cached.count ? cached.slots * sum_cache<WIDTH<D>>::SLOT_BYTES : 0;
    KP_TRY(kp_zero(args.grad_positions, args.n * args.dims * sizeof(float), context));
    return kp_launch(scatter<D, Order>, {blocks, passes}, FULL_BLOCK<D>, bytes, context, args,
                     order, sums, cached);
}

template <int D>
kp_status backward_in_place(const lattice_args &args, const kp_context *context)
{
    return with_fp32_sums(args, context, [&](float *sums) {
        return scatter_levels<D>(args, hashed_order{}, sums, context);
    });
}

} // namespace

#endif
