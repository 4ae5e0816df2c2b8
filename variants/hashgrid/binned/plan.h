/* How the backward pass divides its work, and what its kernels leave for each other. */
#ifndef VARIANTS_HASHGRID_BINNED_PLAN_H
#define VARIANTS_HASHGRID_BINNED_PLAN_H

#include "kernproof/device/chain.h"
#include "variants/hashgrid/binned/grid.h"

namespace
{

constexpr int MAX_SLICE_BITS = 5;
constexpr int MAX_LOG2_SIZE = 19; /* then a slice's sums take 128 KiB */
constexpr int KEYS = 1 << 2 * (MAX_SLICE_BITS + 1);
constexpr int CLASSES = 512; /* no size of table up to that has over 477, and one is for outliers */

/* See classes.h. */
struct alignas(16) class_table {
    uint16_t class_of_key[KEYS];
    uint32_t slices_of_class[CLASSES]; /* a bit for each slice */
};

/* One for each hashed level. A class's records are `counts` in a row, from `starts` on. */
struct class_ranges {
    uint32_t counts[CLASSES], starts[CLASSES];
    uint32_t cursors[CLASSES]; /* the first record that is not yet reserved */
};

/* The fp32 sums of the corners of a dense level's cell: for each edge along x, both its ends. */
struct cell_sums {
    kp_pack<float, 4> edges[4];
};

struct backward_plan {
    int dense, hashed;   /* the counts of levels; the dense ones come first */
    int slice_bits;      /* a hashed level has 2 to this many slices */
    uint32_t slice_size; /* entries */
    uint32_t cell_count; /* the dense levels' entries */
    float finest_scale;
    uint32_t
        top_primes[2]; /* of y and z, shifted so that their products' top bits are an entry's */
    uint32_t slice_mask, within_mask; /* split the byte offset of an entry's fp32 sums */

    class_table *classes;
    class_ranges *ranges;    /* [hashed] */
    uint32_t *dense_queue;   /* the first point that no warp has taken for the dense levels */
    cell_sums *cells;        /* [cell_count], by the entry of their first corner */
    record *records;         /* [hashed, n]: a scaled position, and 4 bytes of the gradient */
    float *second_gradients; /* [hashed, n], in f32 */
    void *transposed;        /* grad_encoded as [levels * 2, n], if it is not so already */
    size_t bytes;

    backward_plan(const grid_args &args, const kp_context *context)
        : dense(dense_levels(args)), hashed(args.levels - dense), slice_bits(MAX_SLICE_BITS),
          cell_count(0), finest_scale(0)
    {
        for (int l = 0; l < dense; l++)
            cell_count += args.level[l].size;
        for (int l = dense; l < args.levels; l++)
            finest_scale = fmaxf(finest_scale, args.level[l].scale);
        /* No vertex in the unit cube may have an x that reaches the bits which name a slice. */
        slice_size = 1U << (args.log2_size - slice_bits);
        for (; slice_bits > 0 && !(finest_scale + 0.5F < slice_size - 1); slice_bits--)
            slice_size *= 2;
        top_primes[0] = uint64_t{PRIME_Y} << (32 - args.log2_size);
        top_primes[1] = uint64_t{PRIME_Z} << (32 - args.log2_size);
        within_mask = 8 * slice_size - 1;
        slice_mask = 8 * slice_size * ((1U << slice_bits) - 1);

        workspace_layout layout = {context->workspace};
        classes = layout.take<class_table>(1);
        ranges = layout.take<class_ranges>(hashed);
        dense_queue = layout.take<uint32_t>(1);
        cells = layout.take<cell_sums>(cell_count);
        records = layout.take<record>(hashed * args.n);
        second_gradients = layout.take<float>(args.dtype == KP_F32 ? hashed * args.n : 0);
        transposed = layout.take<char>(
            args.layout == KP_ENCODING_AOS ? args.levels * args.n * entry_bytes(args) : 0);
        bytes = layout.bytes;
    }

    /* The first feature's row; the second follows it. */
    template <typename T>
    __device__ __forceinline__ const T *gradients(const grid_args &args, int level) const
    {
        return static_cast<const T *>(args.layout == KP_ENCODING_AOS ? transposed
                                                                     : args.grad_encoded) +
               2 * level * args.n;
    }
};

} // namespace

#endif
