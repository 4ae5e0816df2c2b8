/* Sorts the tasks along a Morton curve, by counting, at every call.
 *
 * A task that the fast kernels cannot take goes to a list of leftovers, for the general walk of
 * `columns`. The host cannot know which those are, as radii and masks may change after `prepare`.
 */
#ifndef VARIANTS_GRID_SORTED_SORT_H
#define VARIANTS_GRID_SORTED_SORT_H

#include "variants/grid/common/batch.h"
#include "variants/grid/common/unrolled.h"
#include "variants/grid/sorted/geometry.h"

namespace
{

/* For a kernel that only saves the time of its launch by being chained. */
__device__ __forceinline__ void follow_chain()
{
    kp_chain_release();
    kp_chain_wait();
}

/* Small tasks may be put after all others, in coarser bins of their own. */
constexpr int BIN_BITS = 5; /* along each axis */
constexpr int MAIN_BINS = 1 << 3 * BIN_BITS, BINS = MAIN_BINS + MAIN_BINS / 8;
constexpr int LEFTOVERS = GROUPS - 1; /* the group whose walk takes any degree */
constexpr int LEFTOVER_WARPS = 4;

struct sort_counters {
    int bins[BINS];
    unsigned radii; /* under the orthorhombic rule, a bit for each that a sorted task has */
    unsigned leftovers;
    unsigned next; /* of the queue from which all warps take work */
};

struct bin_place {
    int bin, rank; /* no bin is -1 */
};

/* The workspace. A polynomial is never larger than its pair block, so it has the same offset.
 * `on_grid` has the polynomials in the kernels' coordinates, and `cartesian` is the same array
 * where those are Cartesian. */
struct sorted_batch {
    sort_counters *counters;
    int *firsts; /* each bin's first task, and then the number of sorted tasks */
    double *on_grid, *cartesian, *substitution;
    sorted_task *unsorted, *sorted;
    bin_place *places;
    placed_task *leftovers;
};

/* Hands out the arrays of a workspace. With a null one, it only counts their bytes. */
struct arena {
    void *workspace;
    size_t bytes = 0;

    template <typename T>
    void take(T *&array, int64_t count)
    {
        array = reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(workspace) + bytes);
        bytes += kp_ceil_div(count * sizeof(T), 256) * 256;
    }
};

inline sorted_batch lay_out_sorted(const kp_grid_args *args, arena &memory)
{
    sorted_batch s = {};
    memory.take(s.counters, 1);
    memory.take(s.firsts, BINS + 1);
    memory.take(s.on_grid, args->totals.pairs);
    s.cartesian = s.on_grid;
    if (needs_substitution(args)) {
        memory.take(s.cartesian, args->totals.pairs);
        memory.take(s.substitution, matrices_below(args->totals.degree + 1));
    }
    memory.take(s.unsorted, args->n);
    memory.take(s.sorted, args->n);
    memory.take(s.places, args->n);
    memory.take(s.leftovers, args->n);
    return s;
}

/* How much larger than their sum the terms of |d|^2 can be in a ball's box: 3 for right angles, 5
 * for a hexagonal cell, and 9 for the primitive cell of fcc. Rounding errors grow with it. */
inline double skewness(const geometry &g)
{
    double sum = 0;
    for (int e = 0; e < 3; e++)
        for (int f = 0; f < 3; f++)
            sum += fabs(g.metric[e][f]) * g.density[e] * g.density[f];
    return sum;
}

inline const char *refuses_sorted(const kp_grid_args *args, const kp_context *)
{
    constexpr double MOST_SKEWNESS = 12;
    const kp_grid_frame &frame = args->frame;
    if (!fits_unrolled(args))
        return "it takes func=100, momenta up to 2 and no forces";
    for (int e = 0; e < 3; e++)
        if (frame.points[e] != frame.period[e] || frame.border[e] > 0)
            return "it takes whole grids, without borders";
    if (frame.diagonal && !frame.orthorhombic)
        return "on a diagonal cell it takes the orthorhombic rule";
    return skewness(geometry_of(frame)) <= MOST_SKEWNESS ? nullptr : "the cell is too skew";
}

/* Whether no factor of the Gaussian leaves the range of a double, in the box and in the three
 * planes past it that a skew cell's unrolled loops may touch. */
__device__ inline bool stays_in_range(const geometry &g, const kp_grid_box &box)
{
    constexpr double MOST_EXPONENT = 600, MOST_GROWTH = 200;
    double half[3];
#pragma unroll
    for (int e = 0; e < 3; e++)
        half[e] = 0.5 * (box.along[e].count + 1) + (e == 2 && !box.stepped ? 3 : 0);
    double sum = 0;
#pragma unroll
    for (int i = 0; i < 9; i++)
        sum += fabs(g.gram[i / 3][i % 3]) * half[i / 3] * half[i % 3];
    return box.exponent * sum <= MOST_EXPONENT &&
           box.exponent * g.gram[2][2] * half[2] * half[2] <= MOST_GROWTH;
}

/* A fraction strays from [0, 1] where the centre is far away and dh_inv is inexact. */
__device__ inline bool is_regular(const geometry &g, const kp_grid_box &box, float radius)
{
    bool regular = stays_in_range(g, box);
#pragma unroll
    for (int e = 0; e < 3; e++)
        regular = regular && radius * g.density[e] <= TOP_REACH + 0.001F &&
                  fabs(box.along[e].fraction - 0.5) <= 0.501;
    return regular;
}

__device__ inline int morton_bin(const ball &bounds, const lattice &cell)
{
    int bin = 0;
#pragma unroll
    for (int e = 0; e < 3; e++) {
        const float share =
            static_cast<float>(bounds.corner[e]) / static_cast<float>(cell.period[e]);
        const int index = min(static_cast<int>(share * (1 << BIN_BITS)), (1 << BIN_BITS) - 1);
#pragma unroll
        for (int bit = 0; bit < BIN_BITS; bit++)
            bin |= (index >> bit & 1) << (3 * bit + e);
    }
    return bin;
}

struct sort_options {
    float small_radius; /* tasks under it come last */
    bool clear;         /* zero the polynomials of the tasks that are not sorted */
};

/* The next kernel may be chained to this one. */
__global__ void count_tasks(const __grid_constant__ kp_grid_args args,
                            const __grid_constant__ geometry g,
                            const __grid_constant__ sorted_batch s, sort_options options)
{
    kp_chain_release();
    const int64_t t = kp_thread_index();
    if (t >= args.n)
        return;
    const int64_t start = args.offsets[t];
    const int degree = kp_grid_degree(&args, &args.tasks[t]);
    const kp_grid_box box = kp_grid_box_of(&args.frame, &args.tasks[t]);
    const auto radius = static_cast<float>(sqrt(box.radius2) / g.shortest);
    sorted_task own = {{{}, box.stepped ? rintf(radius) : radius},
                       {},
                       box.exponent,
                       box.radius2,
                       8 * start + degree};
    bool has_points = true;
#pragma unroll
    for (int e = 0; e < 3; e++) {
        const kp_grid_span &span = box.along[e];
        has_points = has_points && span.count > 0;
        own.bounds.corner[e] = wrapped(g, e, span.stored - span.first);
        own.fraction[e] = span.fraction;
    }
    s.unsorted[t] = own;
    if (has_points && box.stepped == args.frame.diagonal && is_regular(g, box, own.bounds.radius)) {
        const int morton = morton_bin(own.bounds, g.cell);
        const int bin = radius < options.small_radius ? MAIN_BINS + morton / 8 : morton;
        s.places[t] = {bin, atomicAdd(&s.counters->bins[bin], 1)};
        if (box.stepped)
            atomicOr(&s.counters->radii, 1U << static_cast<int>(own.bounds.radius));
        return;
    }
    s.places[t] = {-1, 0};
    if (has_points)
        s.leftovers[atomicAdd(&s.counters->leftovers, 1U)] = {box, start, degree};
    for (int i = 0; options.clear && i < kp_grid_triples(degree); i++)
        s.on_grid[start + i] = 0;
}

inline kp_status start_sort(const kp_grid_args *args, const geometry &g, const sorted_batch &s,
                            sort_options options, const kp_context *context)
{
    constexpr int THREADS = 128;
    KP_TRY(kp_zero(s.counters, sizeof *s.counters, context));
    return kp_launch(count_tasks, kp_ceil_div(args->n, THREADS), THREADS, 0, context, *args, g, s,
                     options);
}

constexpr int SCAN_THREADS = 1024, SCAN_BLOCKS = BINS / SCAN_THREADS;

/* A thread takes a bin. Each block sums all the bins before its own, so that none waits. */
__device__ inline void scan_bins(const int *bins, int *firsts)
{
    KP_SHARED(own_sums, int[SCAN_THREADS / 32]);
    KP_SHARED(earlier_sums, int[SCAN_THREADS / 32]);
    const auto bin = static_cast<int>(kp_thread_index());
    const int count = bins[bin];
    int earlier = 0;
#pragma unroll 4
    for (unsigned i = 4 * threadIdx.x; i < blockIdx.x * SCAN_THREADS; i += 4 * SCAN_THREADS)
        for (const int other : kp_load<4>(bins + i).at)
            earlier += other;
    earlier = kp_warp_running_sum(earlier);
    const int through = kp_warp_running_sum(count);
    const int warp = threadIdx.x / 32;
    if (kp_lane() == 31) {
        own_sums[warp] = through;
        earlier_sums[warp] = earlier;
    }
    __syncthreads();
    const int part = earlier_sums[kp_lane()] + (kp_lane() < warp ? own_sums[kp_lane()] : 0);
    const int end = __shfl_sync(KP_ALL_LANES, kp_warp_running_sum(part), 31) + through;
    firsts[bin] = end - count;
    if (bin == BINS - 1)
        firsts[BINS] = end;
}

/* The scan leaves most of the GPU idle, so further blocks fill the rule's table: Rule::PARTS for
 * each radius. */
template <typename Rule>
__global__ void __launch_bounds__(SCAN_THREADS)
    scan_and_tabulate(const __grid_constant__ kp_grid_frame frame, const sort_counters *counters,
                      int *firsts, Rule *rule)
{
    follow_chain();
    const int part = static_cast<int>(blockIdx.x) - SCAN_BLOCKS;
    if (part < 0)
        scan_bins(counters->bins, firsts);
    else if (const int radius = part / Rule::PARTS + 1; counters->radii >> radius & 1)
        rule->fill(frame, radius, part % Rule::PARTS);
}

/* After this, it remains to move each task to its sorted_position. */
template <typename Rule>
kp_status finish_sort(const kp_grid_args *args, const sorted_batch &s, Rule *rule,
                      const kp_context *context)
{
    const int blocks = SCAN_BLOCKS + (args->frame.diagonal ? TOP_REACH * Rule::PARTS : 0);
    return kp_launch_chained(scan_and_tabulate<Rule>, blocks, SCAN_THREADS, 0, context, args->frame,
                             s.counters, s.firsts, rule);
}

/* A thread moves 16 bytes. */
constexpr int MOVING_LANES = sizeof(sorted_task) / sizeof(uint4);

__device__ inline void move_part(const sorted_task &from, sorted_task &to)
{
    const int part = threadIdx.x % MOVING_LANES;
    reinterpret_cast<uint4 *>(&to)[part] = reinterpret_cast<const uint4 *>(&from)[part];
}

/* Where a task belongs once the bins are scanned; -1 if it is empty or left over. */
__device__ inline int sorted_position(const sorted_batch &s, int64_t t)
{
    const bin_place place = s.places[t];
    return place.bin < 0 ? -1 : s.firsts[place.bin] + place.rank;
}

/* Calls visit(task) for this warp's share of the leftovers. */
template <typename Visit>
__device__ void each_leftover(const task_list &list, Visit visit)
{
    follow_chain();
    for (int64_t t = kp_thread_index() / 32; t < *list.count; t += gridDim.x * LEFTOVER_WARPS)
        visit(list.tasks[t]);
}

template <typename Kernel>
kp_status launch_leftovers(Kernel kernel, const kp_grid_args *args, const geometry &g,
                           const sorted_batch &s, const kp_context *context)
{
    const int64_t resident =
        context->device->multiprocessors * resident_warps(LEFTOVERS) / LEFTOVER_WARPS;
    const task_list list = {s.leftovers, &s.counters->leftovers, s.on_grid};
    return kp_launch_chained(kernel, min(kp_ceil_div(args->n, LEFTOVER_WARPS), resident),
                             32 * LEFTOVER_WARPS, 0, context, g.cell, list, args->grid);
}

} // namespace

#endif
