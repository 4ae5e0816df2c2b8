/* permuto/stars: a simplex is one request to L2.
 * Idea:     one vertex of each simplex has a hash that 4 divides, and the other three are among its
 *           14 neighbours. Such a star is 64 bytes in 16 bits. Two levels at a time are written out
 *           as stars, which stay in L2 while every point reads them.
 * Accepts:  what `blocked` does, in f16 and bf16, if the stars of two levels fit in a third of L2.
 * Rounding: as `sorted`.
 * Weakness: the stars are four times the table. In f32 they would not stay in L2.
 */
#include "kernproof/device/chain.h"
#include "variants/permuto/common/copies.h"
#include "variants/permuto/common/passes.h"

namespace
{

constexpr int STAR = 16;    /* a slot for each set of the four kinds of step */
constexpr int TOGETHER = 2; /* levels */

/* Levels first, first + step and so on, and where their stars lie. */
struct level_group {
    int first, step, first_copied, log2_size;
    uint32_t *stars;

    __device__ int level(int member) const
    {
        return first + member * step;
    }
    __device__ uint32_t *stars_of(int member) const
    {
        return stars + (int64_t{STAR / 4} * member << log2_size);
    }
};

__host__ __device__ constexpr uint32_t hash_of_set(int set)
{
    const int last = set >> 3;
    return hash_after({{(set & 1) - last, (set >> 1 & 1) - last, (set >> 2 & 1) - last}});
}

/* A thread reads one star of member blockIdx.y, and its warp writes 32 in order. */
__global__ void write_stars(const uint32_t *table, int levels, const level_group group)
{
    KP_SHARED(staged, uint32_t[BLOCK][STAR + 1]);
    kp_chain_release();
    const int level = group.level(blockIdx.y);
    if (level < group.first_copied || level >= levels) {
        kp_chain_wait();
        return;
    }
    const uint32_t size = 1U << group.log2_size;
    const auto star = static_cast<uint32_t>(kp_thread_index());
#pragma unroll
    for (int set = 0; set < STAR; set++)
        staged[threadIdx.x][set] =
            table[level * size + ((4 * star + hash_of_set(set)) & (size - 1))];
    __syncwarp();
    kp_chain_wait();
    const unsigned lane = threadIdx.x % 32;
#pragma unroll
    for (unsigned slot = 4 * lane; slot < 32 * STAR; slot += 4 * 32) {
        const uint32_t *from = &staged[threadIdx.x - lane + slot / STAR][slot % STAR];
        if (star - lane + slot / STAR < size / 4)
            kp_store(group.stars_of(blockIdx.y) + (star - lane) * STAR + slot,
                     kp_pack<uint32_t, 4>{{from[0], from[1], from[2], from[3]}});
    }
}

/* The centre is in a star's first slot and in its last, and is read from the nearer. */
__device__ __forceinline__ void find_slots(const simplex<3> &s, uint32_t (&slots)[4])
{
#pragma unroll
    for (int k = 0; k < 4; k++) {
        slots[k] = s.vector_ids[0] * (STAR / 4);
#pragma unroll
        for (int j = 0; j < 4; j++)
            slots[k] += (k ? s.rank[j] > 3 - k : s.rank[3] == 3) << j;
    }
}

template <typename T>
__global__ void gather_stars(const __grid_constant__ lattice_args args, const level_group group)
{
    kp_chain_release();
    const int64_t i = kp_thread_index();
    float x[3];
    repeat<3>(3, [&](int d) { x[d] = args.positions[min(i, args.n - 1) * 3 + d]; });
    const uint32_t *sources[TOGETHER];
    uint32_t words[TOGETHER][4];
    float weights[TOGETHER][4];
#pragma unroll
    for (int m = 0; m < TOGETHER; m++) {
        const int level = group.level(m) < args.levels ? group.level(m) : group.first;
        const simplex<3> s(args, level, x);
        memcpy(weights[m], s.weights, sizeof s.weights);
        memcpy(words[m], s.vector_ids, sizeof s.vector_ids);
        sources[m] = static_cast<const uint32_t *>(args.table) + (level << args.log2_size);
        if (group.level(m) >= group.first_copied && group.level(m) < args.levels) {
            find_slots(s, words[m]);
            sources[m] = group.stars_of(m);
        }
        exchange_vertices(words[m]);
    }
    kp_chain_wait();
#pragma unroll
    for (int m = 0; m < TOGETHER; m++)
#pragma unroll
        for (uint32_t &word : words[m])
            word = sources[m][word];
#pragma unroll
    for (int m = 0; m < TOGETHER; m++) {
        exchange_vertices(words[m]);
        features<2> sum = {};
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const auto entry = kp_bit_cast<kp_pack<T, 2>>(words[m][k]);
            add_scaled(sum, {{kp_widen(entry.at[0]), kp_widen(entry.at[1])}}, weights[m][k]);
        }
        if (i < args.n && group.level(m) < args.levels)
            encoded_span(args, i, group.level(m), 0).store(args.encoded, sum);
    }
}

/* A coarse level goes with a fine one, so that its arithmetic hides behind the other's requests. */
kp_status forward(const lattice_args *args, const kp_context *context)
{
    level_group group = {0, static_cast<int>(kp_ceil_div(args->levels, TOGETHER)),
                         first_level_to_copy(*args), args->log2_size,
                         static_cast<uint32_t *>(context->workspace)};
    if (vector_width(*args, 2) != 2)
        return gather_levels<0>(*args, hashed_order{}, TOGETHER, context);
    const kp_extent stars(kp_ceil_div(int64_t{1} << args->log2_size, 4 * BLOCK), TOGETHER);
    const auto *table = static_cast<const uint32_t *>(args->table);
    for (; group.first < group.step; group.first++) {
        KP_TRY(group.first
                   ? kp_launch_chained(write_stars, stars, BLOCK, 0, context, table, args->levels,
                                       group)
                   : kp_launch(write_stars, stars, BLOCK, 0, context, table, args->levels, group));
        KP_TRY(
            kp_launch_chained(args->dtype == KP_F16 ? gather_stars<kp_f16> : gather_stars<kp_bf16>,
                              kp_ceil_div(args->n, BLOCK), BLOCK, 0, context, *args, group));
    }
    return KP_OK;
}

size_t star_bytes(const lattice_args *args, const kp_context *)
{
    return TOGETHER * STAR / 4 * sizeof(uint32_t) << args->log2_size;
}

const char *refuses(const lattice_args *args, const kp_context *context)
{
    if (args->dtype == KP_F32)
        return "it takes only f16 and bf16";
    if (3 * star_bytes(args, context) > static_cast<size_t>(context->device->l2_bytes))
        return "the stars of so large a table would not stay in L2";
    return refuses_copies(args, context);
}

} // namespace

KP_VARIANT(permuto_forward, .name = "stars",
           .summary = "from a copy that has each simplex in one line", .improves_on = "blocked",
           .tile = BLOCK, .deterministic = true, .refuses = refuses, .workspace = star_bytes,
           .launch = forward);
