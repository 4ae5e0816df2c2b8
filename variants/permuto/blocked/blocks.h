/* Orders of a 3-D level's entries in which the lattice's neighbours lie together.
 *
 * `Size` neighbouring vertices whose hashes all differ modulo `Size` tile the lattice, and their
 * hashes tile the table. Each such block gets `Size` adjacent slots. */
#ifndef VARIANTS_PERMUTO_BLOCKED_BLOCKS_H
#define VARIANTS_PERMUTO_BLOCKED_BLOCKS_H

#include "variants/permuto/common/copies.h"

namespace
{

template <int Size>
struct block_shape {
    uint32_t hashes[Size]; /* of the block at the origin; hashes[r] is r modulo Size */

    constexpr explicit block_shape(const lattice_steps (&members)[Size]) : hashes()
    {
        for (const lattice_steps &member : members)
            hashes[hash_after(member) % Size] = hash_after(member);
    }

    constexpr bool tiles() const
    {
        for (int r = 0; r < Size; r++)
            if (hashes[r] % Size != static_cast<uint32_t>(r))
                return false;
        return true;
    }

    /* The whole warp makes these calls: its lanes look the hashes up for each other. */
    __device__ __forceinline__ uint32_t hash_of(uint32_t residue) const
    {
        return __shfl_sync(KP_ALL_LANES, hashes[threadIdx.x % Size], residue % Size);
    }

    __device__ __forceinline__ uint32_t slot_of(uint32_t entry, uint32_t mask) const
    {
        return ((entry - hash_of(entry)) & mask) + entry % Size;
    }

    __device__ __forceinline__ uint32_t entry_in(uint32_t slot, uint32_t mask) const
    {
        return (slot - slot % Size + hash_of(slot)) & mask;
    }
};

/* A simplex meets 2.96 of these on average, and 2.21 of the larger. A search found no better. */
constexpr lattice_steps FOUR[] = {{{0, 0, 0}}, {{1, 0, 0}}, {{1, 1, 0}}, {{1, 1, 1}}};
constexpr lattice_steps SIXTEEN[] = {{{0, 0, 0}},    {{-2, -1, -2}}, {{0, -1, -1}},  {{-2, -2, -3}},
                                     {{-1, -2, -1}}, {{0, 0, -1}},   {{1, 0, 1}},    {{-1, -1, -1}},
                                     {{1, -1, 0}},   {{-1, -2, -2}}, {{-1, 0, -1}},  {{1, 0, 0}},
                                     {{-1, -1, -2}}, {{0, -1, 0}},   {{-2, -2, -2}}, {{0, -2, -1}}};
static_assert(block_shape<4>(FOUR).tiles() && block_shape<16>(SIXTEEN).tiles());

} // namespace

#endif
