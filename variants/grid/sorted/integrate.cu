/* integrate/sorted: a multiprocessor takes nearby tasks, a warp each, and reads the grid from L1.
 * Idea:     `columns` waits for L2, and spends several instructions on each point's place and
 *           weight. Here the tasks are sorted in space, so the potential stays in L1. Under the
 *           orthorhombic rule a lane keeps the weights of eight planes in registers while it steps
 *           along y, so a point costs a load and one multiply-add for each power of z.
 * Accepts:  func=100, momenta up to 2 and no forces, on whole grids of orthorhombic or moderately
 *           skew cells. Tasks that reach past 29 steps, are very sharp or have a mask take a slower
 *           path.
 * Rounding: a task sums in a fixed order, so reruns agree bit for bit.
 * Workspace: 264 bytes a task, as much as the pair blocks (twice on a skew cell), and a padded copy
 *           of the grid.
 * Weakness: each task reads its own points, even where many have the same; L1 is the limit.
 */
#include "variants/grid/common/gather.h"
#include "variants/grid/sorted/orthorhombic.h"
#include "variants/grid/sorted/queue.h"
#include "variants/grid/sorted/skew.h"

namespace
{

constexpr int WARPS = 16;

const kp_knob knobs[] = {KP_KNOB("small", 8, 11), KP_END};

__global__ void move_tasks(const __grid_constant__ sorted_batch s, int64_t n)
{
    follow_chain();
    const int64_t t = kp_thread_index() / MOVING_LANES;
    if (const int position = t < n ? sorted_position(s, t) : -1; position >= 0)
        move_part(s.unsorted[t], s.sorted[position]);
}

struct integrate_batch : sorted_batch {
    row_counts *rule;
    padded_grid potential;
};

/* One block for each multiprocessor. */
template <bool Skew>
__global__ void __launch_bounds__(32 * WARPS, 1)
    sum_moments(const __grid_constant__ geometry g, const __grid_constant__ integrate_batch s,
                float share)
{
    KP_SHARED(tables, warp_memory[WARPS]);
    KP_SHARED(run, unsigned long long);
    if (threadIdx.x == 0)
        run = 0;
    __syncthreads();
    warp_memory &own = tables[uniform(threadIdx.x / 32)];
    const warp_exp gaussian;
    follow_chain();
    const task_queue queue = {&run, &s.counters->next, uniform(s.firsts[BINS]), share};
    bool more = fetch_task(queue, s, own.tasks[0]);
    for (int turn = 0; more; turn ^= 1) {
        more = fetch_task(queue, s, own.tasks[turn ^ 1]);
        kp_wait_for_copies<1>();
        __syncwarp();
        const task_view view = {g, own.tasks[turn], own, s.potential, s.on_grid, gaussian};
        if constexpr (Skew)
            sum_skew(view);
        else
            sum_orthorhombic(view, *s.rule);
        __syncwarp();
    }
}

template <bool Skew>
__global__ void __launch_bounds__(32 * LEFTOVER_WARPS)
    gather_leftovers(const __grid_constant__ lattice cell, task_list list, const double *grid)
{
    KP_SHARED(memories, gathering_memory<LEFTOVERS>[LEFTOVER_WARPS]);
    gathering_memory<LEFTOVERS> &own = memories[threadIdx.x / 32];
    each_leftover(list, [&](const placed_task &task) {
        gatherer<LEFTOVERS> visitor(list, task, grid, own.stage);
        walk<!Skew>(own.table, cell, whole_grid{}, task.box, visitor);
    });
}

const char *refuses(const kp_grid_args *args, const kp_context *context)
{
    const int64_t most = min(8 * kp_grid_size(&args->frame) + (1 << 22), int64_t{INT32_MAX});
    return pad(args->frame).size > most ? "the grid is too thin to be copied with padding"
                                        : refuses_sorted(args, context);
}

integrate_batch lay_out_integrate(const kp_grid_args *args, arena &memory)
{
    integrate_batch s = {lay_out_sorted(args, memory), nullptr, pad(args->frame)};
    memory.take(s.rule, 1);
    memory.take(s.potential.data, s.potential.size);
    return s;
}

size_t workspace(const kp_grid_args *args, const kp_context *)
{
    arena memory = {nullptr};
    lay_out_integrate(args, memory);
    return memory.bytes;
}

template <bool Skew>
kp_status sum_tasks(const kp_grid_args *args, const geometry &g, const integrate_batch &s,
                    const kp_context *context)
{
    const int64_t blocks = min(args->n, int64_t{context->device->multiprocessors});
    KP_TRY(kp_launch_chained(sum_moments<Skew>, blocks, 32 * WARPS, 0, context, g, s,
                             1.0F / static_cast<float>(blocks * RUNS_LEFT)));
    return launch_leftovers(gather_leftovers<Skew>, args, g, s, context);
}

kp_status integrate(const kp_grid_args *args, const kp_context *context)
{
    constexpr int THREADS = 256;
    if (args->n == 0)
        return KP_OK;
    arena memory = {context->workspace};
    const integrate_batch s = lay_out_integrate(args, memory);
    const geometry g = geometry_of(args->frame);
    const int64_t rows = int64_t{args->frame.points[1]} * (args->frame.points[2] + HALO);
    KP_TRY(start_sort(args, g, s, {context->knobs[0] - 0.5F, true}, context));
    KP_TRY(kp_launch_chained(copy_potential, kp_ceil_div(rows * 32, THREADS), THREADS, 0, context,
                             args->frame, s.potential, args->grid));
    KP_TRY(finish_sort(args, s, s.rule, context));
    KP_TRY(kp_launch_chained(move_tasks, kp_ceil_div(args->n * MOVING_LANES, THREADS), THREADS, 0,
                             context, s, args->n));
    KP_TRY(args->frame.diagonal ? sum_tasks<false>(args, g, s, context)
                                : sum_tasks<true>(args, g, s, context));
    if (needs_substitution(args))
        KP_TRY(
            substitute<true>(args, args->offsets, s.substitution, s.on_grid, s.cartesian, context));
    return launch_unrolled<false>(args, args->offsets, s.cartesian, args->hab, context);
}

} // namespace

KP_VARIANT(integrate, .name = "sorted",
           .summary = "tasks sorted in space, a warp each, with the potential in L1",
           .improves_on = "columns", .deterministic = true, .knobs = knobs, .refuses = refuses,
           .workspace = workspace, .launch = integrate);
