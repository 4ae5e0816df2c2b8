/* A counting sort of the points by position, for the forward pass. */
#ifndef VARIANTS_HASHGRID_BINNED_SORT_H
#define VARIANTS_HASHGRID_BINNED_SORT_H

#include "kernproof/device/chain.h"
#include "variants/hashgrid/binned/grid.h"

namespace
{

constexpr int SORT_BLOCK = 1024;
constexpr int SORT_POINTS = 8; /* the most that a thread takes */

/* Bins are long in x, the axis along which a cache line runs. */
constexpr int X_BINS = 2;
constexpr int YZ_BINS = 32;
constexpr int BINS = X_BINS * YZ_BINS * YZ_BINS;
static_assert(BINS == 2 * SORT_BLOCK, "a thread scans two bins");

using bin_pair = kp_pack<uint32_t, 2>;

struct bin_counters {
    alignas(bin_pair) uint32_t sizes[BINS];
    alignas(bin_pair) uint32_t reserved[BINS];
};

struct sorted_points {
    bin_counters *counters;
    record *positions; /* [n], in sorted order */
    uint32_t *places;  /* [n]: where each point is among those */
};

/* Space wraps around outside the unit cube. */
__device__ __forceinline__ uint32_t bin_of(const point &x)
{
    const auto along = [](float v, uint32_t bins) { return __float2int_rd(v * bins) % bins; };
    return (along(x[2], YZ_BINS) * YZ_BINS + along(x[1], YZ_BINS)) * X_BINS + along(x[0], X_BINS);
}

/* Adds to this thread's two bins in one atomic: the first count cannot carry into the second. */
__device__ __forceinline__ bin_pair add_to_bins(uint32_t *counts, bin_pair added)
{
    using both = unsigned long long;
    return kp_bit_cast<bin_pair>(
        atomicAdd(reinterpret_cast<both *>(counts) + threadIdx.x, kp_bit_cast<both>(added)));
}

/* Loads the block's points, and counts them by bin. A point's rank is among those of its bin. */
__device__ __forceinline__ bin_pair count_chunk(const grid_args &args,
                                                const chunk_of_points<SORT_BLOCK> &own,
                                                uint32_t *counts, point (&x)[SORT_POINTS],
                                                uint32_t (&ranks)[SORT_POINTS])
{
    own.load(args, x);
    kp_store(counts + 2 * threadIdx.x, bin_pair{});
    __syncthreads();
#pragma unroll
    for (int k = 0; k < SORT_POINTS; k++)
        ranks[k] = own.has(k) ? atomicAdd(&counts[bin_of(x[k])], 1U) : 0;
    __syncthreads();
    return kp_load<2>(counts + 2 * threadIdx.x);
}

__global__ void __launch_bounds__(SORT_BLOCK)
    count_bins(const __grid_constant__ grid_args args, const sorted_points sorted, uint32_t chunk)
{
    KP_SHARED(counts, uint32_t[BINS]);
    point x[SORT_POINTS];
    uint32_t ranks[SORT_POINTS];
    add_to_bins(sorted.counters->sizes, count_chunk(args, {args.n, chunk}, counts, x, ranks));
}

/* A block sorts its points in shared memory first, so that each bin's leave in one run. Scattering
 * them one by one, half a sector each, takes twice as long. */
__global__ void __launch_bounds__(SORT_BLOCK)
    move_to_bins(const __grid_constant__ grid_args args, const sorted_points sorted, uint32_t chunk)
{
    KP_SHARED(local_starts, uint32_t[BINS]);
    KP_SHARED(local_to_global, uint32_t[BINS]);
    KP_SHARED_DYNAMIC(staged, record);
    kp_chain_release();
    const chunk_of_points<SORT_BLOCK> own(args.n, chunk);
    const bin_pair sizes = kp_load<2>(sorted.counters->sizes + 2 * threadIdx.x);
    point x[SORT_POINTS];
    uint32_t ranks[SORT_POINTS];
    const bin_pair counts = count_chunk(args, own, local_starts, x, ranks);
    const bin_pair reserved = add_to_bins(sorted.counters->reserved, counts);

    const uint32_t local = block_scan(counts.at[0] + counts.at[1]);
    kp_store(local_starts + 2 * threadIdx.x, bin_pair{{local, local + counts.at[0]}});
    __syncthreads();
    const uint32_t global = block_scan(sizes.at[0] + sizes.at[1]);
    kp_store(local_to_global + 2 * threadIdx.x,
             bin_pair{{global + reserved.at[0] - local,
                       global + sizes.at[0] + reserved.at[1] - (local + counts.at[0])}});
    __syncthreads();

#pragma unroll
    for (int k = 0; k < SORT_POINTS; k++) {
        const uint32_t bin = bin_of(x[k]), slot = local_starts[bin] + ranks[k];
        const uint32_t place = slot + local_to_global[bin];
        if (own.has(k)) {
            sorted.places[own.first + k * SORT_BLOCK] = place;
            kp_store(staged[slot].at, record{{x[k][0], x[k][1], x[k][2], __uint_as_float(place)}});
        }
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < SORT_POINTS; k++)
        if (own.has(k)) {
            const record r = kp_load<4>(staged[k * SORT_BLOCK + threadIdx.x].at);
            kp_store(sorted.positions[__float_as_uint(r.at[3])].at, r);
        }
}

/* Its last kernel starts a chain. */
inline kp_status sort_points(const grid_args &args, const sorted_points &sorted,
                             const kp_context *context)
{
    const int64_t room = context->device->shared_bytes - 3 * BINS * sizeof(uint32_t);
    const int64_t rows = min(int64_t{SORT_POINTS}, room / int64_t{SORT_BLOCK * sizeof(record)});
    const uint32_t chunk = even_chunk(args.n, context->device->multiprocessors, rows * SORT_BLOCK);
    const int64_t blocks = kp_ceil_div(args.n, chunk);
    KP_TRY(kp_zero(sorted.counters, sizeof(bin_counters), context));
    KP_TRY(kp_launch(count_bins, blocks, SORT_BLOCK, 0, context, args, sorted, chunk));
    return kp_launch(move_to_bins, blocks, SORT_BLOCK, chunk * sizeof(record), context, args,
                     sorted, chunk);
}

} // namespace

#endif
