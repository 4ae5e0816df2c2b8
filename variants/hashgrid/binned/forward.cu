/* hashgrid_forward/binned: the coarser levels are read in spatial order, so that L1 serves them.
 * Idea:      `paired` runs at L2's rate of random requests, so make fewer. A counting sort bins the
 *            points by position (sort.h). One kernel interpolates the coarser levels in that order.
 *            Another reads the finest levels, where no order helps, and meanwhile fetches the first
 *            one's results into the caller's order. Either layout leaves coalesced (tile.h).
 * Accepts:   dims=3 and features=2 under the coherent hash, with up to 32 levels; not `nearest`.
 * Workspace: for each point, 20 bytes and an entry for each level that is read in sorted order.
 * Rounding:  fp32 throughout, and one rounding to storage. The order of points changes no bit.
 * Weakness:  few points share no sectors, and do not repay the sort.
 */
#include "variants/hashgrid/binned/sort.h"
#include "variants/hashgrid/binned/tile.h"

namespace
{

constexpr int SORTED_BLOCK = 512; /* a bin, at 2^20 points */
constexpr int GIVEN_BLOCK = 128;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr int SORTED_BLOCKS_PER_SM = 2; /* Turing holds 1024 threads */
#else
constexpr int SORTED_BLOCKS_PER_SM = 3;
#endif

/* L1 and shared memory divide one store. Left alone, the driver gives nearly all of it to tiles,
 * and too few misses can be in flight. These percentages are 100 and 164 KiB on Hopper. */
constexpr int SORTED_CARVEOUT = 43;
constexpr int GIVEN_CARVEOUT = 71;

enum { SORTED_KNOB };
const kp_knob knobs[] = {KP_KNOB("sorted_percent", 75, 62, 87), KP_END};

struct forward_plan {
    int dense, sorted_levels; /* counts of levels, from the coarsest; all dense ones are sorted */
    sorted_points sorted;
    void *partial; /* [n, sorted_levels] entries, in sorted order */
    size_t bytes;

    forward_plan(const grid_args &args, const kp_context *context)
        : dense(dense_levels(args)),
          sorted_levels(max(dense, (args.levels * context->knobs[SORTED_KNOB] + 99) / 100))
    {
        workspace_layout layout = {context->workspace};
        sorted.counters = layout.take<bin_counters>(1);
        sorted.positions = layout.take<record>(args.n);
        sorted.places = layout.take<uint32_t>(args.n);
        partial = layout.take<char>(kp_ceil_div(args.n, 32) * tile_bytes(args, sorted_levels, 32));
        bytes = layout.bytes;
    }
};

/* Two weighted sums, each of four of a level's entries. All the loads are in flight together. */
template <typename T>
__device__ __forceinline__ void weighted_sums(const grid_args &args, const kp_hashgrid_level &level,
                                              const uint32_t (&indices)[8],
                                              const float (&weights)[8], float (&sums)[2][2])
{
    const auto add = [&](bool aligned) {
        entry<T> values[8];
#pragma unroll
        for (int k = 0; k < 8; k++)
            values[k] =
                load_entry(static_cast<const T *>(args.table), level.offset + indices[k], aligned);
#pragma unroll
        for (int k = 0; k < 8; k++)
#pragma unroll
            for (int f = 0; f < 2; f++)
                sums[k / 4][f] =
                    fmaf(weights[k], kp_widen(values[k].at[f]), k % 4 ? sums[k / 4][f] : 0);
    };
    kp_is_aligned(args.table, sizeof(entry<T>)) ? add(true) : add(false);
}

/* A lane reads all of its own cell: in sorted order, a warp's cells lie in a few cache lines. */
template <typename T, bool Smooth>
__device__ __forceinline__ entry<T>
interpolate_dense(const grid_args &args, const kp_hashgrid_level &level, const point &x)
{
    const cell_at<Smooth> cell(level, x);
    const uint32_t first = cell.dense_index(level);
    uint32_t indices[8];
    float weights[8], sums[2][2];
#pragma unroll
    for (int k = 0; k < 8; k++) {
        indices[k] = first + k / 4 + edge_offset(level, k % 4);
        weights[k] = cell.weight(k / 4, k % 4);
    }
    /* Modulo the size. The quotient is short by at most one, and in the unit cube it is not needed.
     */
    if (first >= level.size) {
#pragma unroll
        for (uint32_t &index : indices)
            index -= __umulhi(index, level.reciprocal) * level.size;
    }
#pragma unroll
    for (uint32_t &index : indices)
        index = min(index, index - level.size);
    weighted_sums<T>(args, level, indices, weights, sums);
    const float total[2] = {sums[0][0] + sums[1][0], sums[0][1] + sums[1][1]};
    return kp_narrow_pack<T, 2>(total);
}

/* Two lanes serve both their points, and one end of every edge each, so that an edge is one
 * request. Each gets the result for its own point. */
template <typename T, bool Smooth>
__device__ __forceinline__ entry<T>
interpolate_hashed(const grid_args &args, const kp_hashgrid_level &level, const point (&pair)[2])
{
    const uint32_t side = threadIdx.x % 2;
    uint32_t indices[8];
    float weights[8], sums[2][2], total[2];
#pragma unroll
    for (int j = 0; j < 2; j++) {
        const cell_at<Smooth> cell(level, pair[j]);
#pragma unroll
        for (int edge = 0; edge < 4; edge++) {
            const uint32_t hash = (cell.origin[0] + side) ^ (cell.origin[1] + edge % 2) * PRIME_Y ^
                                  (cell.origin[2] + edge / 2) * PRIME_Z;
            indices[4 * j + edge] = hash & (level.size - 1);
            weights[4 * j + edge] = cell.weight(side, edge);
        }
    }
    weighted_sums<T>(args, level, indices, weights, sums);
#pragma unroll
    for (int f = 0; f < 2; f++)
        total[f] = (side ? sums[1][f] : sums[0][f]) +
                   __shfl_xor_sync(KP_ALL_LANES, side ? sums[0][f] : sums[1][f], 1);
    return kp_narrow_pack<T, 2>(total);
}

/* Fills the tile's columns from `first` up to `end`. */
template <typename T, bool Smooth>
__device__ __forceinline__ void hashed_levels(const grid_args &args, const point &own, int first,
                                              int end, const warp_tile<T> &tile)
{
    point pair[2];
#pragma unroll
    for (int d = 0; d < 3; d++) {
        pair[0][d] = __shfl_sync(KP_ALL_LANES, own[d], 0, 2);
        pair[1][d] = __shfl_sync(KP_ALL_LANES, own[d], 1, 2);
    }
#pragma unroll 1
    for (int l = first; l < end; l++)
        kp_store(tile.at(kp_lane(), l).at,
                 interpolate_hashed<T, Smooth>(args, args.level[l], pair));
}

template <typename T, bool Smooth>
__global__ void __launch_bounds__(SORTED_BLOCK, SORTED_BLOCKS_PER_SM)
    in_sorted_order(const __grid_constant__ grid_args args, const forward_plan plan)
{
    kp_chain_release();
    const warp_tile<T> tile(args.n, plan.sorted_levels);
    if (tile.rows == 0)
        return;
    kp_chain_wait();
    const record r = kp_load<4, KP_STREAMED>(
        plan.sorted.positions[tile.first + (tile.lane_is_live() ? kp_lane() : 0)].at);
    const point own = {r.at[0], r.at[1], r.at[2]};
#pragma unroll 1
    for (int l = 0; l < plan.dense; l++)
        kp_store(tile.at(kp_lane(), l).at, interpolate_dense<T, Smooth>(args, args.level[l], own));
    hashed_levels<T, Smooth>(args, own, plan.dense, plan.sorted_levels, tile);
    tile.store_whole(static_cast<T *>(plan.partial));
}

/* Its first blocks read the finest levels while the last ones of in_sorted_order still run. */
template <typename T, bool Smooth>
__global__ void __launch_bounds__(GIVEN_BLOCK)
    in_given_order(const __grid_constant__ grid_args args, const forward_plan plan)
{
    kp_chain_release();
    const warp_tile<T> tile(args.n, padded_pitch(args.levels));
    if (tile.rows == 0)
        return;
    const uint32_t i = tile.first + (tile.lane_is_live() ? kp_lane() : 0);
    point own;
    load_position(args, i, true, own);
    hashed_levels<T, Smooth>(args, own, plan.sorted_levels, args.levels, tile);
    kp_chain_wait();
    tile.load_rows(static_cast<const T *>(plan.partial), plan.sorted_levels, plan.sorted.places[i]);
    if (args.layout == KP_ENCODING_SOA)
        tile.store_columns(static_cast<T *>(args.encoded), args.levels, args.n);
    else
        tile.store_rows(static_cast<T *>(args.encoded), args.levels);
}

template <typename Kernel>
kp_status launch_tiles(Kernel kernel, int block, int pitch, [[maybe_unused]] int carveout,
                       const grid_args &args, const forward_plan &plan, const kp_context *context)
{
#ifdef __CUDACC__
    KP_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, carveout));
#endif
    return kp_launch_chained(kernel, kp_ceil_div(args.n, block), block,
                             tile_bytes(args, pitch, block), context, args, plan);
}

kp_status launch(const grid_args *args, const kp_context *context)
{
    const forward_plan plan(*args, context);
    KP_TRY(sort_points(*args, plan.sorted, context));
    return with_grid_kind(*args, [&](auto zero, auto smooth) {
        using T = decltype(zero);
        KP_TRY(launch_tiles(in_sorted_order<T, smooth.value>, SORTED_BLOCK, plan.sorted_levels,
                            SORTED_CARVEOUT, *args, plan, context));
        return launch_tiles(in_given_order<T, smooth.value>, GIVEN_BLOCK,
                            padded_pitch(args->levels), GIVEN_CARVEOUT, *args, plan, context);
    });
}

const char *refuses(const grid_args *args, const kp_context *context)
{
    if (const char *reason = refuses_grid(*args))
        return reason;
    return tile_bytes(*args, args->levels, SORTED_BLOCK) >
                   static_cast<size_t>(context->device->shared_bytes)
               ? "a block's encodings would not fit in shared memory"
               : nullptr;
}

size_t workspace(const grid_args *args, const kp_context *context)
{
    return forward_plan(*args, context).bytes;
}

} // namespace

KP_VARIANT(hashgrid_forward, .name = "binned", .summary = "the coarser levels in spatial order",
           .improves_on = "paired", .tile = SORT_BLOCK, .deterministic = true, .knobs = knobs,
           .refuses = refuses, .workspace = workspace, .launch = launch);
