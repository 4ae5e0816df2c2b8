/* hashgrid_backward/binned: a block sums a slice of a hashed level in shared memory.
 * Idea:      `paired` runs at L2's rate of atomics, so do without them. Each hashed level is cut
 *            into up to 32 slices, and its points are sorted by the slices that they touch
 *            (classes.h, records.h). A block sums one slice from its share of the points
 *            (slices.h), and writes it once. That leaves L2 idle, so a few warps of each block add
 *            the dense levels there meanwhile (dense.h).
 * Accepts:   dims=3 and features=2 under the coherent hash, with up to 32 levels; not `nearest`. A
 *            level has at most 2^19 entries, and a slice, which is longer than the finest
 *            resolution, must fit in shared memory.
 * Workspace: 16 bytes for each point and hashed level, or 20 in f32; 64 for each entry of a dense
 *            level; and under layout=aos, a copy of grad_encoded.
 * Rounding:  fp32 throughout, and one rounding to storage. Sums are in no fixed order.
 * Weakness:  few points do not repay the sort. A point at x < 0 is read by every slice. Points that
 *            crowd into a few cells keep only a few blocks busy.
 */
#include "variants/hashgrid/binned/dense.h"
#include "variants/hashgrid/binned/slices.h"
#include "variants/hashgrid/binned/tile.h"

namespace
{

constexpr int SLICE_BLOCK = 1024;
constexpr int SMALL_BLOCK = 256;
constexpr uint32_t DENSE_JOB = 64; /* points that a warp takes from the queue at once */

constexpr size_t STATIC_SHARED_BYTES = 15 << 10; /* no kernel declares more */

enum { DENSE_WARPS_KNOB };
const kp_knob knobs[] = {KP_KNOB("dense_warps", 4, 3, 5, 6), KP_END};

template <typename T>
__global__ void transpose_gradients(const __grid_constant__ grid_args args, T *transposed)
{
    const warp_tile<T> tile(args.n, padded_pitch(args.levels));
    if (tile.rows == 0)
        return;
    tile.load_rows(static_cast<const T *>(args.grad_encoded), args.levels, tile.first + kp_lane());
    tile.store_columns(transposed, args.levels, args.n);
}

/* The warp takes points from the dense levels' queue until it is empty, or `stop` is set. */
template <typename T, bool Smooth>
__device__ __forceinline__ void serve_dense_queue(const grid_args &args, const backward_plan &plan,
                                                  uint32_t *stop)
{
    while (plan.dense) {
        uint32_t first = args.n;
        if (kp_lane() == 0 && !atomicOr(stop, 0U))
            first = atomicAdd(plan.dense_queue, DENSE_JOB);
        first = __shfl_sync(KP_ALL_LANES, first, 0);
        if (first >= args.n)
            return;
#pragma unroll 1
        for (uint32_t k = 0; k < DENSE_JOB; k += 32)
            add_dense_levels<T, Smooth>(args, plan, first + k);
    }
}

/* A block for each slice of each hashed level; its last `dense_warps` serve the dense levels until
 * the others are done. The blocks after those have no slice, and empty that queue. */
template <typename T, bool Smooth>
__global__ void __launch_bounds__(SLICE_BLOCK)
    sum_levels(const __grid_constant__ grid_args args, const backward_plan plan, int dense_warps)
{
    KP_SHARED_DYNAMIC(memory, entry<float>);
    KP_SHARED(list, run_list);
    KP_SHARED(slice_done, uint32_t);
    kp_chain_release();
    const int h = blockIdx.x >> plan.slice_bits;
    const uint32_t slice = blockIdx.x - (h << plan.slice_bits);
    const uint32_t slice_warps =
        h < plan.hashed ? SLICE_BLOCK / 32 - (plan.dense ? dense_warps : 0) : 0;
    if (threadIdx.x == 0)
        slice_done = 0;
    for (uint32_t k = threadIdx.x; slice_warps && k < plan.slice_size; k += SLICE_BLOCK)
        kp_store(memory[k].at, entry<float>{});
    kp_chain_wait();
    if (slice_warps)
        list.fill(plan, h, slice);
    __syncthreads();

    if (threadIdx.x / 32 < slice_warps) {
        const slice_sums sums(memory);
        add_classes<T, Smooth>(plan, list, sums, slice, slice_warps);
        add_outliers<T, Smooth>(args, plan, h, sums, slice, slice_warps);
        if (kp_lane() == 0)
            atomicOr(&slice_done, 1U);
    } else {
        serve_dense_queue<T, Smooth>(args, plan, &slice_done);
    }
    if (!slice_warps)
        return;
    __syncthreads();

    const uint32_t first = args.level[plan.dense + h].offset + slice * plan.slice_size;
#pragma unroll 4
    for (uint32_t k = threadIdx.x; k < plan.slice_size; k += SLICE_BLOCK)
        stream_entry(static_cast<T *>(args.grad_table), first + k,
                     kp_narrow_pack<T, 2>(kp_load<2>(memory[k].at).at));
}

kp_status launch(const grid_args *args, const kp_context *context)
{
    if (args->n == 0)
        return kp_zero(args->grad_table, args->entries * entry_bytes(*args), context);
    const backward_plan plan(*args, context);
    return with_grid_kind(*args, [&](auto zero, auto smooth) {
        using T = decltype(zero);
        if (args->layout == KP_ENCODING_AOS)
            KP_TRY(kp_launch(transpose_gradients<T>, kp_ceil_div(args->n, SMALL_BLOCK), SMALL_BLOCK,
                             tile_bytes(*args, padded_pitch(args->levels), SMALL_BLOCK), context,
                             *args, static_cast<T *>(plan.transposed)));
        KP_TRY(sort_records<T>(*args, plan, context));
        const int64_t dense_blocks =
            min(kp_ceil_div(args->n, SLICE_BLOCK), int64_t{context->device->multiprocessors});
        KP_TRY(kp_launch_chained(sum_levels<T, smooth.value>,
                                 (plan.hashed << plan.slice_bits) + dense_blocks, SLICE_BLOCK,
                                 plan.slice_size * sizeof(entry<float>), context, *args, plan,
                                 context->knobs[DENSE_WARPS_KNOB]));
        return kp_launch_chained(sum_corners<T>, kp_ceil_div(plan.cell_count, SMALL_BLOCK),
                                 SMALL_BLOCK, 0, context, *args, plan);
    });
}

const char *refuses(const grid_args *args, const kp_context *context)
{
    if (const char *reason = refuses_grid(*args))
        return reason;
    if (args->log2_size > MAX_LOG2_SIZE)
        return "it takes a log2_size of at most 19";
    const backward_plan plan(*args, context);
    if (plan.finest_scale + 0.5F >= plan.slice_size - 1)
        return "the finest resolution passes the size of a level";
    const size_t room = context->device->shared_bytes - STATIC_SHARED_BYTES;
    if (plan.slice_size * sizeof(entry<float>) > room)
        return "a slice, which is longer than the finest resolution, would not fit in shared "
               "memory";
    return (args->dtype == KP_F32 ? sizeof(staged_points<float>) : sizeof(staged_points<kp_f16>)) >
                   room
               ? "a block's points would not fit in shared memory"
               : nullptr;
}

size_t workspace(const grid_args *args, const kp_context *context)
{
    return backward_plan(*args, context).bytes;
}

} // namespace

KP_VARIANT(hashgrid_backward, .name = "binned",
           .summary = "a block sums a slice of a level in shared memory", .improves_on = "paired",
           .tile = SLICE_BLOCK, .knobs = knobs, .refuses = refuses, .workspace = workspace,
           .launch = launch);
