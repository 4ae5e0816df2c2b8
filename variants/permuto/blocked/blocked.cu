/* permuto/blocked: `sorted`, on copies of the table in which neighbouring vertices lie together.
 * Idea:     L2 serves a fixed number of lines a second, and adds to a fixed number of sectors. The
 *           table is copied so that a line holds a block of 16 vertices, and the sums are kept so
 *           that a sector holds a block of 4: see blocks.h. Four lanes then serve one simplex in
 *           one instruction, so that its requests coalesce.
 * Accepts:  3 dimensions and 2 features, with a point for every two entries of a level. A
 *           misaligned table takes the general path of `sorted`.
 * Rounding: as `sorted`.
 * Weakness: the copy costs a request for each entry, and the workspace is as large as the table.
 */
#include "variants/permuto/blocked/blocks.h"
#include "variants/permuto/common/passes.h"

namespace
{

const kp_knob forward_knobs[] = {KP_KNOB("group", 2, 1, 4), KP_END};
const kp_knob backward_knobs[] = {KP_KNOB("group", 3, 2, 4), KP_END};

struct blocked_order {
    block_shape<16> lines;
    block_shape<4> sectors;
    uint32_t mask;
    int first_copied; /* the levels before it are read where they are */
    char *copy;       /* shaped as the table */

    __device__ __forceinline__ void load(const lattice_args &args, int level, int,
                                         const uint32_t (&vector_ids)[4],
                                         features<2> (&values)[4]) const
    {
        if (level < first_copied)
            return hashed_order().load(args, level, 0, vector_ids, values);
        uint32_t slots[4];
#pragma unroll
        for (int k = 0; k < 4; k++)
            slots[k] = (level << args.log2_size) + lines.slot_of(vector_ids[k], mask);
        exchange_vertices(slots);
        load_vectors(copy, args.dtype, slots, values);
        exchange_vertices(values);
    }

    __device__ __forceinline__ void route(uint32_t (&vector_ids)[4], features<2> (&terms)[4]) const
    {
#pragma unroll
        for (uint32_t &vector_id : vector_ids)
            vector_id = sectors.slot_of(vector_id, mask);
        exchange_vertices(vector_ids);
        exchange_vertices(terms);
    }
};

blocked_order order_for(const lattice_args &args, const kp_context *context)
{
    return {block_shape<16>(SIXTEEN), block_shape<4>(FOUR), (1U << args.log2_size) - 1,
            first_level_to_copy(args), static_cast<char *>(context->workspace)};
}

/* In the two kernels below, a thread moves this many entries. */
constexpr int AT_ONCE = 4;

__device__ __forceinline__ int64_t moved(int k)
{
    return (int64_t{blockIdx.x} * AT_ONCE + k) * BLOCK + threadIdx.x;
}

/* It waits on L2's tags and leaves DRAM idle, so it also clears the `sums`, unless they are null.
 */
template <typename Entry>
__global__ void copy_in_blocks(const __grid_constant__ blocked_order order, const Entry *table,
                               int64_t first, int64_t end, float *sums)
{
    Entry entries[AT_ONCE] = {};
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++) {
        const auto slot = static_cast<uint32_t>(moved(k));
        const uint32_t entry = (slot & ~order.mask) + order.lines.entry_in(slot, order.mask);
        if (moved(k) >= first && moved(k) < end)
            entries[k] = table[entry];
    }
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++) {
        if (sums && moved(k) < end)
            kp_store(sums + 2 * moved(k), features<2>{});
        if (moved(k) >= first && moved(k) < end)
            reinterpret_cast<Entry *>(order.copy)[moved(k)] = entries[k];
    }
}

template <typename T>
__global__ void unblock_sums(const __grid_constant__ blocked_order order, const float *sums,
                             T *table, int64_t end)
{
    features<2> entries[AT_ONCE];
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++) {
        const auto entry = static_cast<uint32_t>(min(moved(k), end - 1));
        const size_t slot = (entry & ~order.mask) + order.sectors.slot_of(entry, order.mask);
        entries[k] = kp_load<2>(sums + 2 * slot);
    }
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++)
        if (moved(k) < end)
            kp_store<KP_STREAMED>(table + 2 * moved(k), kp_narrow_pack<T, 2>(entries[k].at));
}

kp_status copy_table(const lattice_args &args, const blocked_order &order, float *sums,
                     const kp_context *context)
{
    const int64_t first = int64_t{order.first_copied} << args.log2_size;
    return kp_with_int<4, 8>(2 * storage_bytes(args.dtype), [&](auto bytes) {
        using entry = kp_word<bytes.value>;
        return kp_launch(copy_in_blocks<entry>, kp_ceil_div(args.entries, AT_ONCE * BLOCK), BLOCK,
                         0, context, order, static_cast<const entry *>(args.table), first,
                         args.entries, sums);
    });
}

size_t copy_bytes(const lattice_args *args, const kp_context *)
{
    return args->entries * 2 * storage_bytes(args->dtype);
}

size_t copy_and_sums_bytes(const lattice_args *args, const kp_context *context)
{
    return copy_bytes(args, context) + args->entries * sizeof(features<2>);
}

kp_status forward(const lattice_args *args, const kp_context *context)
{
    if (vector_width(*args, 2) != 2)
        return gather_levels<0>(*args, hashed_order{}, context->knobs[GROUP_KNOB], context);
    const blocked_order order = order_for(*args, context);
    KP_TRY(copy_table(*args, order, nullptr, context));
    return gather_levels<3>(*args, order, context->knobs[GROUP_KNOB], context);
}

kp_status backward(const lattice_args *args, const kp_context *context)
{
    if (vector_width(*args, 2) != 2)
        return backward_in_place<0>(*args, context);
    const blocked_order order = order_for(*args, context);
    auto *sums = reinterpret_cast<float *>(order.copy + copy_bytes(args, context));
    KP_TRY(copy_table(*args, order, sums, context));
    KP_TRY(scatter_levels<3>(*args, order, sums, context));
    return kp_with_type<float, kp_f16, kp_bf16>(args->dtype, [&](auto type) {
        using T = typename decltype(type)::type;
        return kp_launch(unblock_sums<T>, kp_ceil_div(args->entries, AT_ONCE * BLOCK), BLOCK, 0,
                         context, order, sums, static_cast<T *>(args->grad_table), args->entries);
    });
}

} // namespace

KP_VARIANT(permuto_forward, .name = "blocked",
           .summary = "from a copy that keeps neighbours in a line", .improves_on = "sorted",
           .tile = BLOCK, .deterministic = true, .knobs = forward_knobs, .refuses = refuses_copies,
           .workspace = copy_bytes, .launch = forward);
KP_VARIANT(permuto_backward, .name = "blocked",
           .summary = "neighbours share lines, and their sums sectors", .improves_on = "sorted",
           .tile = FULL_BLOCK<3>, .knobs = backward_knobs, .refuses = refuses_copies,
           .workspace = copy_and_sums_bytes, .launch = backward);
