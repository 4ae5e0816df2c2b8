/* permuto/sorted: the simplex is found in registers, once for both gradients.
 * Idea:     with the coordinates sorted by rank, each weight is the difference of two neighbours,
 *           and each vertex's hash follows from the last one's by an addition. Both gradients come
 *           from one simplex, and coarse levels are summed in shared memory.
 * Accepts:  everything. One feature, a misaligned table, and dimensions outside 2 to 8 take a
 *           general path.
 * Rounding: fp32 throughout, and one rounding to storage. Gradients add in no fixed order.
 * Weakness: the hash scatters a simplex's vertices, so each is a request to L2 of its own.
 */
#include "kernels/hashgrid/sums.h"
#include "kernels/permuto/lattice.h"

namespace
{

constexpr int BLOCK = 256;
/* For the kernel that takes all the shared memory. More dimensions need more registers. */
template <int D>
constexpr int FULL_BLOCK = D == 2 || D == 3 ? 1024 : 512;

enum { GROUP_KNOB };
const kp_knob forward_knobs[] = {KP_KNOB("group", 1, 2, 4), KP_END};
const kp_knob backward_knobs[] = {KP_KNOB("group", 2, 1, 4), KP_END};

template <int D>
struct simplex {
    static constexpr int V = WIDTH<D>;
    static constexpr int VERTICES = ROOM<D> + 1;

    const dims_of<D> dims;
    const float per_span;
    int rank[VERTICES];
    float weights[VERTICES];
    uint32_t units[VERTICES];

    __device__ __forceinline__ simplex(const lattice_args &args, int level, const float *x)
        : dims(args), per_span(1 / static_cast<float>(dims + 1))
    {
        float rests[VERTICES];
        elevate<D>(args, level, x, rests);
        uint32_t hash = settle(args, rests);

        float sorted[VERTICES] = {};
        uint32_t factors[VERTICES] = {};
        uint32_t all_factors = 0;
        repeat<D>(dims + 1, [&](int j) {
            all_factors += factor(args, j);
            repeat<D>(dims + 1, [&](int place) {
                sorted[place] = rank[j] == place ? rests[j] : sorted[place];
                factors[place] = rank[j] == place ? factor(args, j) : factors[place];
            });
        });

        /* A vertex is the last one with every coordinate raised by 1, less dims + 1 on one. */
#pragma unroll
        for (uint32_t &unit : units)
            unit = NO_UNIT;
        repeat<D>(dims + 1, [&](int k) {
            weights[k] = (sorted[dims - k] - sorted[k ? dims + 1 - k : 0]) * per_span + (k ? 0 : 1);
            units[k] = (hash & ((1U << args.log2_size) - 1)) * (args.features / V);
            hash += all_factors - (dims + 1) * factors[dims - k];
        });
    }

    /* The hash leaves out the last coordinate. */
    __device__ __forceinline__ uint32_t factor(const lattice_args &args, int j) const
    {
        return j < dims ? args.factors[j] : 0;
    }

    /* Takes the vertex of remainder 0 from the elevated point, ranks what is left from the greatest
     * down, and returns that vertex's hash. */
    __device__ __forceinline__ uint32_t settle(const lattice_args &args, float *rests)
    {
        const auto span = static_cast<float>(dims + 1);
        uint32_t hash = 0;
        uint32_t excess = 0;
        repeat<D>(dims + 1, [&](int j) {
            const float whole = rintf(rests[j] * per_span);
            rests[j] = fmaf(-span, whole, rests[j]);
            excess += __float2int_rn(whole);
            hash += __float2int_rn(whole) * factor(args, j);
        });
        repeat<D>(dims + 1, [&](int j) {
            uint32_t place = excess;
            repeat<D>(dims + 1, [&](int other) {
                place += other < j ? !(rests[other] < rests[j]) : rests[j] < rests[other];
            });
            rank[j] = static_cast<int>(place);
        });
        repeat<D>(dims + 1, [&](int j) {
            const int turn = (rank[j] < 0) - (rank[j] > dims);
            rank[j] += turn * (dims + 1);
            rests[j] -= static_cast<float>(turn) * span;
            hash += turn * factor(args, j);
        });
        return hash * (dims + 1);
    }

    __device__ __forceinline__ void load(const lattice_args &args, int level, int feature,
                                         features<V> (&values)[VERTICES]) const
    {
        const char *table = table_from(args, int64_t{level} << args.log2_size);
        load_units(table + feature * storage_bytes(args.dtype), args.dtype, units, values);
    }

    /* Adds the gradient to the position, given the gradient to each weight. */
    __device__ __forceinline__ void pull_back(const lattice_args &args, int level,
                                              const float *dots, float *gradient) const
    {
        float elevated[VERTICES] = {};
        repeat<D>(dims + 1, [&](int place) {
            const float step = (dots[dims - place] - dots[place ? dims + 1 - place : 0]) * per_span;
            repeat<D>(dims + 1,
                      [&](int j) { elevated[j] = rank[j] == place ? step : elevated[j]; });
        });
        lower<D>(args, level, elevated, [&](int d, float term) { gradient[d] += term; });
    }
};

/* A block takes levels blockIdx.y, blockIdx.y + gridDim.y and so on. */
template <int D>
__global__ void gather(const __grid_constant__ lattice_args args)
{
    const int dims = dims_of<D>(args);
    const int64_t i = kp_thread_index();
    if (i >= args.n)
        return;
    float x[ROOM<D>];
    repeat<D>(dims, [&](int d) { x[d] = args.positions[i * dims + d]; });
#pragma unroll 1
    for (int l = blockIdx.y; l < args.levels; l += gridDim.y) {
        const simplex<D> s(args, l, x);
#pragma unroll 1
        for (int feature = 0; feature < args.features; feature += WIDTH<D>) {
            features<WIDTH<D>> values[ROOM<D> + 1];
            s.load(args, l, feature, values);
            features<WIDTH<D>> sum = {};
            repeat<D>(dims + 1, [&](int k) { add_scaled(sum, values[k], s.weights[k]); });
            encoded_span(args, i, l, feature).store(args.encoded, sum);
        }
    }
}

/* Adds one level of one point to the table's gradient, by way of the cache if it is `cached`. */
template <int D>
__device__ __forceinline__ void scatter_level(const lattice_args &args, int l, int64_t i,
                                              const float *x, const sum_cache<WIDTH<D>> &cache,
                                              bool cached, float *sums, float *gradient)
{
    constexpr int V = WIDTH<D>;
    const simplex<D> s(args, l, x);
    float dots[ROOM<D> + 1] = {};
#pragma unroll 1
    for (int part = 0; part < args.features / V; part++) {
        const features<V> g = encoded_span(args, i, l, part * V).load<V>(args.grad_encoded);
        features<V> values[ROOM<D> + 1];
        s.load(args, l, part * V, values);
        repeat<D>(s.dims + 1, [&](int k) { dots[k] += dot(g, values[k]); });
        repeat<D>(s.dims + 1, [&](int k) {
            const features<V> terms = scaled(g, s.weights[k]);
            if (!cached || !cache.add(s.units[k] + part, terms))
                add_to_unit(sums, s.units[k] + part, terms);
        });
    }
    s.pull_back(args, l, dots, gradient);
}

/* Adds a warp's gradients, from point `first` on. Lanes trade them, so that each instruction covers
 * adjacent floats and a sector is sent once. */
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
template <int D>
__global__ void __launch_bounds__(FULL_BLOCK<D>)
    scatter(const __grid_constant__ lattice_args args, float *sums,
            const __grid_constant__ cached_levels cached)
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
        float x[ROOM<D>];
        float gradient[ROOM<D>] = {};
        repeat<D>(dims, [&](int d) { x[d] = args.positions[min(i, args.n - 1) * dims + d]; });
#pragma unroll 1
        for (int l = coarsest; l < args.levels && i < args.n; l += gridDim.y)
            scatter_level<D>(args, l, i, x, cache, l < cached.count, sums_of(l), gradient);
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
        const double units = vertices * args.features / V;
        if (2 * vertices > visits || units > cached.slots)
            break;
        cached.room[cached.count] = static_cast<uint32_t>(3 * units) + 1;
    }
    return cached;
}

kp_status forward(const lattice_args *args, const kp_context *context)
{
    const int group = context->knobs[GROUP_KNOB];
    const kp_extent grid(kp_ceil_div(args->n, BLOCK), kp_ceil_div(args->levels, group));
    return with_lattice_dims(*args, [&](auto dims) {
        return kp_launch(gather<dims.value>, grid, BLOCK, 0, context, *args);
    });
}

template <int D>
kp_status scatter_levels(const lattice_args &args, float *sums, const kp_context *context)
{
    const int64_t blocks =
        min(kp_ceil_div(args.n, FULL_BLOCK<D>), int64_t{context->device->multiprocessors});
    const cached_levels cached = levels_to_cache<WIDTH<D>>(args, blocks, context);
    const int64_t passes =
        max(kp_ceil_div(args.levels, context->knobs[GROUP_KNOB]), int64_t{cached.count});
    const size_t bytes = cached.count ? cached.slots * sum_cache<WIDTH<D>>::SLOT_BYTES : 0;
    return kp_launch(scatter<D>, {blocks, passes}, FULL_BLOCK<D>, bytes, context, args, sums,
                     cached);
}

kp_status backward(const lattice_args *args, const kp_context *context)
{
    KP_TRY(kp_zero(args->grad_positions, args->n * args->dims * sizeof(float), context));
    return with_fp32_sums(*args, context, [&](float *sums) {
        return with_lattice_dims(
            *args, [&](auto dims) { return scatter_levels<dims.value>(*args, sums, context); });
    });
}

} // namespace

KP_VARIANT(permuto_forward, .name = "sorted",
           .summary = "the simplex in registers, hashed by steps", .improves_on = "naive",
           .tile = BLOCK, .deterministic = true, .knobs = forward_knobs, .launch = forward);
KP_VARIANT(permuto_backward, .name = "sorted", .summary = "one pass; coarse levels summed on chip",
           .improves_on = "naive", .tile = FULL_BLOCK<3>, .knobs = backward_knobs,
           .workspace = sums_workspace, .launch = backward);
