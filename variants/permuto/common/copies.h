/* What the variants share that read a 3-D table from a rearranged copy. They rest on the hash being
 * linear: a step along the lattice adds a constant to it. */
#ifndef VARIANTS_PERMUTO_COMMON_COPIES_H
#define VARIANTS_PERMUTO_COMMON_COPIES_H

#include "variants/hashgrid/common/exchange.h"
#include "variants/permuto/common/lattice.h"

namespace
{

/* A step raises every coordinate by 1, less 4 on one of them. These count the steps of the first
 * three kinds; one of each of the four kinds leads nowhere. */
struct lattice_steps {
    int of[3];
};

__host__ __device__ constexpr uint32_t hash_after(const lattice_steps &steps)
{
    constexpr uint32_t BASE = KP_HASH_BASE;
    constexpr uint32_t FACTORS[] = {BASE * BASE * BASE, BASE * BASE, BASE};
    uint32_t hash = 0;
    for (int j = 0; j < 3; j++)
        hash += steps.of[j] * (FACTORS[0] + FACTORS[1] + FACTORS[2] - 4 * FACTORS[j]);
    return hash;
}

/* Transposes the 4 x 4 matrix whose rows are held by four neighbouring lanes, so that one
 * instruction serves a whole simplex and its requests coalesce. */
template <typename T>
__device__ __forceinline__ void exchange_vertices(T (&vertices)[4])
{
    exchange_edges(vertices);
    shuffle_transpose<2>(vertices[0], vertices[2]);
    shuffle_transpose<2>(vertices[1], vertices[3]);
}

/* A level that uses few of its entries stays in L1, and would not repay its copy. */
inline int first_level_to_copy(const lattice_args &args)
{
    int level = 0;
    while (level < args.levels &&
           128 * kp_permuto_vertices(&args, level, args.dims + 2) < ldexp(1, args.log2_size))
        level++;
    return level;
}

inline const char *refuses_copies(const lattice_args *args, const kp_context *)
{
    if (args->dims != 3 || args->features != 2 || args->log2_size < 4)
        return "it takes dims=3 and features=2, and a log2_size of 4 or more";
    return args->n < int64_t{1} << (args->log2_size - 1)
               ? "too few points to repay a copy of the table"
               : nullptr;
}

} // namespace

#endif
