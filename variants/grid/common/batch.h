/* What the tuned variants do around their walks: they place the tasks, group them by degree, and
 * keep their polynomials in the workspace. */
#ifndef VARIANTS_GRID_COMMON_BATCH_H
#define VARIANTS_GRID_COMMON_BATCH_H

#include "variants/grid/common/factored.h"
#include "variants/grid/common/substitution.h"
#include "variants/grid/common/virial.h"
#include "variants/grid/common/walk.h"

namespace
{

/* Each degree up to this has kernels of its own, with its coefficients in registers. All higher
 * ones form the last group, whose kernels loop. */
constexpr int UNROLLED_DEGREE = 6;
constexpr int GROUPS = UNROLLED_DEGREE + 2;

template <int Group>
struct degrees {
    static constexpr bool FIXED = Group <= UNROLLED_DEGREE;
    static constexpr int TOP = FIXED ? Group : KP_GRID_MAX_DEGREE;
    static constexpr int UNROLL = FIXED ? triangle(UNROLLED_DEGREE + 1) : 1;
    int given;

    __device__ explicit degrees(int64_t own) : given(static_cast<int>(own))
    {
    }
    __device__ int degree() const
    {
        return FIXED ? Group : given;
    }
};

/* How many warps of a group a multiprocessor should hold, which sets their registers. */
constexpr int resident_warps(int group)
{
    return group <= 1 ? 32 : group <= 3 ? 24 : 16;
}

struct alignas(16) placed_task {
    kp_grid_box box;    /* trimmed to its window */
    int64_t start : 56; /* of its polynomial */
    int64_t degree : 8;
};

struct tallies {
    unsigned long long coefficients;
    unsigned tasks[GROUPS];
};

/* The workspace. `on_grid` has the polynomials in the walk's coordinates, and `cartesian` is the
 * same array where those are Cartesian. A group's tasks begin at placed[first[group]]. */
struct batch {
    tallies *counts;
    double *on_grid, *cartesian, *substitution, *virials;
    int64_t *starts;
    placed_task *placed;
    int64_t first[GROUPS + 1];
    size_t bytes;
};

inline bool needs_substitution(const kp_grid_args *args)
{
    return !args->frame.diagonal && args->totals.degree > 0;
}

inline batch lay_out(const kp_grid_args *args, void *workspace)
{
    batch b = {};
    const auto take = [&](auto *&array, int64_t count) {
        array = reinterpret_cast<std::remove_reference_t<decltype(array)>>(
            reinterpret_cast<uintptr_t>(workspace) + b.bytes);
        b.bytes += kp_ceil_div(count * sizeof *array, 256) * 256;
    };
    take(b.counts, 1);
    take(b.on_grid, args->totals.coefficients);
    b.cartesian = b.on_grid;
    if (needs_substitution(args)) {
        take(b.cartesian, args->totals.coefficients);
        take(b.substitution, matrices_below(args->totals.degree + 1));
    }
    take(b.virials, args->with_forces ? args->n * VIRIAL_SIZE : 0);
    take(b.starts, args->n);
    take(b.placed, args->n);
    for (int degree = 0; degree <= KP_GRID_MAX_DEGREE; degree++)
        for (int later = min(degree, GROUPS - 1) + 1; later <= GROUPS; later++)
            b.first[later] += args->totals.of_degree[degree];
    return b;
}

inline size_t batch_bytes(const kp_grid_args *args, const kp_context *)
{
    return lay_out(args, nullptr).bytes;
}

/* Reserves `size` coefficients for each lane, with one atomic add for the warp. */
__device__ inline int64_t reserve_coefficients(tallies *counts, int size)
{
    const int through = kp_warp_running_sum(size);
    unsigned long long base = 0;
    if (kp_lane() == 31)
        base = atomicAdd(&counts->coefficients, static_cast<unsigned long long>(through));
    return static_cast<int64_t>(__shfl_sync(KP_ALL_LANES, base, 31)) + through - size;
}

/* A place in the group's list, with one atomic add for the lanes of each group. -1 is no group. */
__device__ inline unsigned join_group(tallies *counts, int group)
{
    const unsigned peers = __match_any_sync(KP_ALL_LANES, group);
    const int leader = __ffs(peers) - 1;
    unsigned base = 0;
    if (kp_lane() == leader && group >= 0)
        base = atomicAdd(&counts->tasks[group], static_cast<unsigned>(__popc(peers)));
    return __shfl_sync(KP_ALL_LANES, base, leader) + __popc(peers & ((1U << kp_lane()) - 1));
}

/* A task that keeps no point joins no group. */
__global__ void place_tasks(const __grid_constant__ kp_grid_args args,
                            const __grid_constant__ batch b)
{
    const int64_t t = kp_thread_index();
    const kp_grid_task &task = args.tasks[min(t, args.n - 1)];
    const int degree = kp_grid_degree(&args, &task);
    kp_grid_box box = kp_grid_box_of(&args.frame, &task);
    bool has_points = t < args.n;
#pragma unroll
    for (int e = 0; e < 3; e++) {
        has_points = has_points && box.along[e].count > 0;
        box.along[e] = clipped(box.along[e], 0, INT32_MAX, args.frame.period[e]);
        has_points = has_points && box.along[e].count > 0;
    }
    const int group = has_points ? min(degree, GROUPS - 1) : -1;
    const int64_t start = reserve_coefficients(b.counts, t < args.n ? kp_grid_triples(degree) : 0);
    const unsigned position = join_group(b.counts, group);
    if (t < args.n)
        b.starts[t] = start;
    if (has_points)
        b.placed[b.first[group] + position] = {box, start, degree};
}

/* With `clear`, it also zeroes the polynomials, which follow the counts. */
inline kp_status start_batch(const kp_grid_args *args, const batch &b, bool clear,
                             const kp_context *context)
{
    constexpr int THREADS = 128;
    const double *end = b.on_grid + (clear ? args->totals.coefficients : 0);
    KP_TRY(
        kp_zero(b.counts, sizeof(double) * (end - reinterpret_cast<double *>(b.counts)), context));
    return kp_launch(place_tasks, kp_ceil_div(args->n, THREADS), THREADS, 0, context, *args, b);
}

/* One group's tasks, as a kernel gets them. */
struct task_list {
    const placed_task *tasks;
    const unsigned *count;
    double *polynomials;
};

/* Calls launch(the group and whether the cell is diagonal, as constants; its list; a bound on its
 * length) for each group that the batch has, the costliest first. */
template <typename Launch>
kp_status each_group(const kp_grid_args *args, const batch &b, Launch launch)
{
    static_assert(GROUPS == 8);
    for (int group = GROUPS - 1; group >= 0; group--) {
        const int64_t most = b.first[group + 1] - b.first[group];
        const task_list list = {b.placed + b.first[group], &b.counts->tasks[group], b.on_grid};
        if (most > 0)
            KP_TRY((kp_with_int<0, 1, 2, 3, 4, 5, 6, 7>(group, [&](auto constant) {
                return args->frame.diagonal ? launch(constant, std::true_type{}, list, most)
                                            : launch(constant, std::false_type{}, list, most);
            })));
    }
    return KP_OK;
}

} // namespace

#endif
