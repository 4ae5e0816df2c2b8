/* Sums one slice of a hashed level in shared memory, from the classes that touch it. */
#ifndef VARIANTS_HASHGRID_BINNED_SLICES_H
#define VARIANTS_HASHGRID_BINNED_SLICES_H

#include "variants/hashgrid/binned/records.h"

namespace
{

constexpr int BATCH_ROWS = 6; /* records that a lane has in flight */
constexpr int BATCH = 32 * BATCH_ROWS;

/* Shared memory has no fp32 atomic add, and atomicAdd there is a compare-and-swap loop. Two 64-bit
 * exchanges add a pair in half its time: take the pair out, leaving zeros; add; put it back. What
 * that displaces, another thread put there meanwhile, and it is added in turn. */
using pair_bits = unsigned long long;

struct slice_sums {
    char *memory;

    __device__ __forceinline__ explicit slice_sums(void *shared)
        : memory(static_cast<char *>(shared))
    {
#ifdef __CUDACC__
        /* An opaque address stays in a register. Otherwise it is derived anew for every record. */
        auto address = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
        address = __shfl_sync(KP_ALL_LANES, address, 0);
        memory = static_cast<char *>(__cvta_shared_to_generic(address));
#endif
    }

    __device__ __forceinline__ pair_bits exchange(uint32_t byte, pair_bits pair) const
    {
        return atomicExch(reinterpret_cast<pair_bits *>(memory + byte), pair);
    }

    static __device__ __forceinline__ pair_bits plus(pair_bits pair, float weight, entry<float> g)
    {
        const auto sum = kp_bit_cast<entry<float>>(pair);
        return kp_bit_cast<pair_bits>(
            entry<float>{{fmaf(weight, g.at[0], sum.at[0]), fmaf(weight, g.at[1], sum.at[1])}});
    }

    /* Returns what it displaced. */
    __device__ __forceinline__ pair_bits try_add(uint32_t byte, pair_bits pair) const
    {
        return exchange(byte, plus(exchange(byte, 0), 1, kp_bit_cast<entry<float>>(pair)));
    }
};

/* From a cell's near side to its far one, in a hash that is scaled to a byte offset. */
constexpr uint32_t X_STEP = sizeof(pair_bits);
constexpr uint32_t Y_STEP = X_STEP * PRIME_Y;
constexpr uint32_t Z_STEP = X_STEP * PRIME_Z;

/* One reading of a class's records, in batches that are numbered through all of a slice's runs.
 * A class of two slices has two edges in each and is read twice, and a class of one four times. */
struct alignas(8) class_run {
    uint32_t end_batch;
    uint32_t origin; /* batch b starts at record origin + b * BATCH */
    uint32_t end_record;
    uint32_t y_first, z_first; /* the side that is tried first, which differs between readings */
};

/* A slice lies in 155 sets of four, 31 of two and one of one. */
constexpr int MAX_RUNS = 155 + 2 * 31 + 4;

struct run_list {
    class_run runs[MAX_RUNS];
    uint32_t batches;

    /* The whole block calls it, and then waits at a barrier. */
    __device__ __forceinline__ void fill(const backward_plan &plan, int h, uint32_t slice)
    {
        const uint32_t c = threadIdx.x % CLASSES;
        const uint32_t members = plan.classes->slices_of_class[c];
        const uint32_t count = plan.ranges[h].counts[c], start = plan.ranges[h].starts[c];
        const bool wanted = threadIdx.x < CLASSES && count && members >> slice & 1;
        const uint32_t readings = wanted ? 4 >> __popc(members) / 2 : 0;
        const uint32_t each = (count + BATCH - 1) / BATCH;
        const uint32_t before = block_scan(readings * each << 8 | readings); /* two sums in one */
        for (uint32_t k = 0; k < readings; k++) {
            const uint32_t first = (before >> 8) + k * each;
            const bool far_y = k == 1 || k == 2, far_z = k % 2;
            runs[before % 256 + k] = {first + each, start - first * BATCH, start + count,
                                      far_y ? Y_STEP : 0, far_z ? Z_STEP : 0};
        }
        if (threadIdx.x == OUTLIERS)
            batches = before >> 8;
    }
};

/* Finds the edge of a record's cell that lies in the slice, and adds to its two ends. The whole
 * warp calls it. */
template <bool Smooth>
__device__ __forceinline__ void add_edge(const backward_plan &plan, const slice_sums &sums,
                                         uint32_t slice, const class_run &run, bool live,
                                         const record &r, entry<float> g)
{
    uint32_t cell[3];
    float far[3];
#pragma unroll
    for (int d = 0; d < 3; d++) {
        const float whole = biased_floor(r.at[d]);
        cell[d] = __float_as_uint(whole);
        far[d] = far_weight<Smooth>(r.at[d] - (whole - FLOOR_BIAS));
    }
    const uint32_t own = slice * (plan.within_mask + 1);
    const auto elsewhere = [&](uint32_t y, uint32_t z) {
        return ((y ^ z ^ own) & plan.slice_mask) != 0;
    };
    const uint32_t near_y = cell[1] * Y_STEP, near_z = cell[2] * Z_STEP;
    const uint32_t y0 = near_y + run.y_first, y1 = near_y + Y_STEP - run.y_first;
    const uint32_t z0 = near_z + run.z_first, z1 = near_z + Z_STEP - run.z_first;
    const uint32_t z = elsewhere(y0, z0) && elsewhere(y1, z0) ? z1 : z0;
    const uint32_t y = elsewhere(y0, z) ? y1 : y0;
    const float weight = side_weight(y != near_y, far[1]) * side_weight(z != near_z, far[2]);

    uint32_t ends[2];
#pragma unroll
    for (int k = 0; k < 2; k++)
        ends[k] = ((cell[0] + k) * X_STEP ^ y ^ z) & plan.within_mask;
    pair_bits pairs[2] = {};
    if (live) {
#pragma unroll
        for (int k = 0; k < 2; k++)
            pairs[k] = sums.exchange(ends[k], 0);
#pragma unroll
        for (int k = 0; k < 2; k++)
            pairs[k] =
                sums.exchange(ends[k], sums.plus(pairs[k], weight * side_weight(k, far[0]), g));
    }
    /* The vote keeps the warp converged. With a loop for each lane, this is three times slower. */
    while (__any_sync(KP_ALL_LANES, (pairs[0] | pairs[1]) != 0)) {
        if (!pairs[0]) {
            pairs[0] = pairs[1];
            pairs[1] = 0;
            ends[0] = ends[1];
        }
        if (pairs[0])
            pairs[0] = sums.try_add(ends[0], pairs[0]);
    }
}

/* This warp takes every `warps`th batch. */
template <typename T, bool Smooth>
__device__ __forceinline__ void add_classes(const backward_plan &plan, const run_list &list,
                                            const slice_sums &sums, uint32_t slice, uint32_t warps)
{
    const class_run *next = list.runs;
    class_run run = {};
    const uint32_t batches = list.batches;
#pragma unroll 1
    for (uint32_t batch = threadIdx.x / 32; batch < batches; batch += warps) {

        while (batch >= run.end_batch)
            run = *next++;
        const uint32_t first = run.origin + batch * BATCH + kp_lane();
        const int left = run.end_record - first;
        record records[BATCH_ROWS] = {};
        float seconds[BATCH_ROWS] = {};
#pragma unroll
        for (int k = 0; k < BATCH_ROWS; k++) {
            if (32 * k >= left)
                continue;
            records[k] = kp_load<4>((plan.records + first + 32 * k)->at);
            if (sizeof(T) == 4)
                seconds[k] = *(plan.second_gradients + first + 32 * k);
        }
#pragma unroll
        for (int k = 0; k < BATCH_ROWS; k++)
            add_edge<Smooth>(plan, sums, slice, run, 32 * k < left, records[k],
                             gradient_of<T>(records[k], seconds[k]));
    }
}

/* Every slice looks at every corner of an outlier. */
template <typename T, bool Smooth>
__device__ __forceinline__ void add_outliers(const grid_args &args, const backward_plan &plan,
                                             int h, const slice_sums &sums, uint32_t slice,
                                             uint32_t warps)
{
    const uint32_t start = plan.ranges[h].starts[OUTLIERS];
    const uint32_t end = start + plan.ranges[h].counts[OUTLIERS];
    for (uint32_t i = start + threadIdx.x; i - kp_lane() < end; i += 32 * warps) {
        const uint32_t from = min(i, end - 1);
        const record r = kp_load<4>(plan.records[from].at);
        const entry<float> g = gradient_of<T>(r, sizeof(T) == 4 ? plan.second_gradients[from] : 0);
#pragma unroll 1
        for (int corner = 0; corner < 8; corner++) {
            uint32_t vertex[3];
            float weight = 1;
#pragma unroll
            for (int d = 0; d < 3; d++) {
                vertex[d] = static_cast<uint32_t>(__float2int_rd(r.at[d])) + (corner >> d & 1);
                weight *=
                    side_weight(corner >> d & 1, far_weight<Smooth>(r.at[d] - floorf(r.at[d])));
            }
            const uint32_t hash = vertex[0] ^ vertex[1] * PRIME_Y ^ vertex[2] * PRIME_Z;
            const uint32_t index = (hash & ((1U << args.log2_size) - 1)) - slice * plan.slice_size;
            pair_bits terms = i < end && index < plan.slice_size ? sums.plus(0, weight, g) : 0;
            while (__any_sync(KP_ALL_LANES, terms != 0))
                if (terms)
                    terms = sums.try_add(X_STEP * index, terms);
        }
    }
}

} // namespace

#endif
