/* grid/columns: a warp takes a task, and its lanes walk along neighbouring columns of the grid.
 * Idea:     a point costs one step of Horner's rule for each power of z, and no exponential: see
 *           walk.h. Tasks are grouped by degree, so that the coefficients stay in registers,
 *           and the transforms are the factored ones. Each group's kernel starts as the last one
 *           drains.
 * Accepts:  any cell and any radius; momenta as `factored` does.
 * Rounding: collocate adds in any order. Integrate sums in a fixed one.
 * Weakness: collocate still makes an atomic add to global memory for each point. A few very
 *           large tasks leave most of the GPU idle, and degrees past 6 keep their sums in local
 *           memory.
 */
#include "kernproof/device/chain.h"
#include "variants/grid/common/gather.h"
#include "variants/grid/common/spread.h"

namespace
{

constexpr int MAX_WARPS = 8;
const kp_knob knobs[] = {KP_KNOB("warps", 2, 1, 4, MAX_WARPS), KP_END};

/* L2 adds to a fixed number of sectors a second, so strips begin at one: always where that costs no
 * further strip, and in a box of two strips or more. */
struct sectored_grid : whole_grid {
    __device__ int lead(const kp_grid_span &x) const
    {
        const int idle = x.stored % (32 / static_cast<int>(sizeof(double)));
        return x.count >= 2 * WIDE || idle <= (-x.count & (WIDE - 1)) ? idle : 0;
    }
};

/* No group reads what another writes, so only a spare block at the end waits for the group before.
 * That keeps the kernels ending in order. */
__device__ bool takes_task(const task_list &list)
{
    kp_chain_release();
    if (blockIdx.x == gridDim.x - 1)
        kp_chain_wait();
    return kp_thread_index() / 32 < *list.count;
}

/* Launches groups of at most `most` tasks. The first waits for all that was queued before. */
struct group_chain {
    const kp_grid_args *args;
    const kp_context *context;
    bool begun;

    template <typename Kernel>
    kp_status launch(Kernel kernel, size_t warp_bytes, const task_list &list, int64_t most)
    {
        const int warps = context->knobs[0];
        const int64_t blocks = kp_ceil_div(most, warps) + 1;
        const size_t bytes = warps * warp_bytes;
        const lattice cell = lattice_of(args->frame);
        const bool early = begun;
        begun = true;
        return early
                   ? kp_launch_chained(kernel, blocks, 32 * warps, bytes, context, cell, list,
                                       args->grid)
                   : kp_launch(kernel, blocks, 32 * warps, bytes, context, cell, list, args->grid);
    }
};

template <int Group, bool Diagonal>
__global__ void __launch_bounds__(32 * MAX_WARPS, resident_warps(Group) / MAX_WARPS)
    spread_tasks(const __grid_constant__ lattice cell, task_list list, double *grid)
{
    KP_SHARED_DYNAMIC(tables, axis_tables);
    if (!takes_task(list))
        return;
    const placed_task &task = list.tasks[kp_thread_index() / 32];
    spreader<Group> visitor(list, task, grid);
    walk<Diagonal>(tables[threadIdx.x / 32], cell, sectored_grid{}, task.box, visitor);
}

template <int Group, bool Diagonal>
__global__ void __launch_bounds__(32 * MAX_WARPS, resident_warps(Group) / MAX_WARPS)
    gather_tasks(const __grid_constant__ lattice cell, task_list list, const double *grid)
{
    KP_SHARED_DYNAMIC(memories, gathering_memory<Group>);
    if (!takes_task(list))
        return;
    const placed_task &task = list.tasks[kp_thread_index() / 32];
    gathering_memory<Group> &own = memories[threadIdx.x / 32];
    gatherer<Group> visitor(list, task, grid, own.stage);
    walk<Diagonal>(own.table, cell, whole_grid{}, task.box, visitor);
}

kp_status collocate(const kp_grid_args *args, const kp_context *context)
{
    group_chain chain = {args, context, false};
    return collocate_groups(
        args, context, [&](auto group, auto diagonal, const task_list &list, int64_t most) {
            return chain.launch(spread_tasks<decltype(group)::value, decltype(diagonal)::value>,
                                sizeof(axis_tables), list, most);
        });
}

kp_status integrate(const kp_grid_args *args, const kp_context *context)
{
    group_chain chain = {args, context, false};
    const batch b = lay_out(args, context->workspace);
    KP_TRY(start_batch(args, b, true, context));
    KP_TRY(each_group(args, b, [&](auto group, auto diagonal, const task_list &list, int64_t most) {
        constexpr int GROUP = decltype(group)::value;
        return chain.launch(gather_tasks<GROUP, decltype(diagonal)::value>,
                            sizeof(gathering_memory<GROUP>), list, most);
    }));
    if (needs_substitution(args))
        KP_TRY(substitute<true>(args, b.starts, b.substitution, b.on_grid, b.cartesian, context));
    KP_TRY(
        launch_teams(moments_to_pairs<>, false, args, context, b.cartesian, b.starts, args->hab));
    if (!args->with_forces)
        return KP_OK;
    KP_TRY(
        launch_teams(moments_to_forces<>, true, args, context, b.cartesian, b.starts, b.virials));
    return sum_virials(args, b.virials, context);
}

} // namespace

KP_VARIANT(collocate, .name = "columns",
           .summary = "a warp a task, one axis at a time, atomic adds to the grid",
           .improves_on = "naive", .knobs = knobs, .refuses = refuses_large_tables,
           .workspace = batch_bytes, .launch = collocate);
KP_VARIANT(integrate, .name = "columns",
           .summary = "a warp a task, one axis at a time, moments in registers",
           .improves_on = "naive", .deterministic = true, .knobs = knobs,
           .refuses = refuses_large_tables, .workspace = batch_bytes, .launch = integrate);
