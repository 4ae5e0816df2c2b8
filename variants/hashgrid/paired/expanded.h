/* A copy of the coarsest levels in which each cell holds all its corners, side by side. A point
 * then reads one sector of such a level, or two, in place of one for each edge. */
#ifndef VARIANTS_HASHGRID_PAIRED_EXPANDED_H
#define VARIANTS_HASHGRID_PAIRED_EXPANDED_H

#include "variants/hashgrid/common/cell.h"

namespace
{

constexpr int MOST_EXPANDED_LEVELS = 16;
constexpr int MOST_CELL_BYTES = 64;

struct expanded_levels {
    int count;
    uint32_t first_cell[MOST_EXPANDED_LEVELS + 1];
    int cell_bytes;
    char *cells;

    __host__ __device__ char *of(int level) const
    {
        return cells + size_t{first_cell[level]} * cell_bytes;
    }
    size_t bytes() const
    {
        return size_t{first_cell[count]} * cell_bytes;
    }
};

/* The levels that have `reuse` points for each cell and stay in L2. Their copy goes in the
 * workspace. Too few points to fill the GPU would not repay a further launch. */
inline expanded_levels levels_to_expand(const grid_args &args, int reuse, const kp_context *context)
{
    expanded_levels plan = {0,
                            {},
                            args.features * storage_bytes(args.dtype) << args.dims,
                            static_cast<char *>(context->workspace)};
    if (plan.cell_bytes > MOST_CELL_BYTES || args.interpolation == KP_INTERPOLATE_NEAREST ||
        args.n < 256 * context->device->multiprocessors)
        return plan;
    const int64_t most = min(args.n / reuse, context->device->l2_bytes / 2 / plan.cell_bytes);
    for (; plan.count < min(args.levels, MOST_EXPANDED_LEVELS); plan.count++) {
        double cells = 1;
        for (int d = 0; d < args.dims; d++)
            cells *= args.level[plan.count].resolution;
        if (cells > static_cast<double>(most))
            break;
        plan.first_cell[plan.count + 1] =
            plan.first_cell[plan.count] + static_cast<uint32_t>(cells);
    }
    return plan;
}

/* A thread copies one cell of level blockIdx.y. An entry must be one vector. */
template <int D, int V>
__global__ void expand(const __grid_constant__ grid_args args,
                       const __grid_constant__ expanded_levels plan)
{
    const int l = blockIdx.y;
    const auto number = static_cast<uint32_t>(kp_thread_index());
    if (number >= plan.first_cell[l + 1] - plan.first_cell[l])
        return;
    cell<D> c(args, l, {});
    uint32_t rest = number;
#pragma unroll
    for (uint32_t &coordinate : c.origin) {
        coordinate = rest % args.level[l].resolution;
        rest /= args.level[l].resolution;
    }
    uint32_t vector_ids[1 << D];
    find_vectors(args, l, c, true, V, vector_ids);

    with_storage(args.dtype, [&](auto zero) {
        using entry = kp_word<sizeof zero * V>;
        constexpr int AT_ONCE = sizeof(entry) << D < 16 ? 1 << D : 16 / sizeof(entry);
        const auto *from = reinterpret_cast<const entry *>(table_from(args, args.level[l].offset));
        kp_pack<entry, AT_ONCE> parts[(1 << D) / AT_ONCE];
#pragma unroll
        for (int k = 0; k < 1 << D; k++)
            parts[k / AT_ONCE].at[k % AT_ONCE] = from[vector_ids[k]];
#pragma unroll
        for (int k = 0; k < 1 << D; k += AT_ONCE)
            kp_store(reinterpret_cast<entry *>(plan.of(l)) + (number << D) + k, parts[k / AT_ONCE]);
    });
}

template <int D, int V>
kp_status expand_levels(const grid_args &args, const expanded_levels &plan,
                        const kp_context *context)
{
    constexpr int THREADS = 256;
    const uint32_t most =
        plan.count ? plan.first_cell[plan.count] - plan.first_cell[plan.count - 1] : 0;
    return kp_launch(expand<D, V>, {kp_ceil_div(most, THREADS), plan.count}, THREADS, 0, context,
                     args, plan);
}

/* As find_vectors, in an expanded level. Returns false, in the whole warp, if any of its points
 * lies outside the level's cells. */
template <int D>
__device__ __forceinline__ bool find_expanded_vectors(uint32_t resolution, const cell<D> &c,
                                                      uint32_t (&vector_ids)[1 << D])
{
    uint32_t number = 0;
    bool inside = true;
#pragma unroll
    for (int d = D - 1; d >= 0; d--) {
        number = number * resolution + c.origin[d];
        inside &= c.origin[d] < resolution;
    }
#pragma unroll
    for (int k = 0; k < 1 << D; k++)
        vector_ids[k] = (number << D) + k;
    return __all_sync(KP_ALL_LANES, inside);
}

} // namespace

#endif
