/* A counting sort of each hashed level's points by class. A point becomes one record a level, which
 * holds all that the slices need of it. */
#ifndef VARIANTS_HASHGRID_BINNED_RECORDS_H
#define VARIANTS_HASHGRID_BINNED_RECORDS_H

#include "variants/hashgrid/binned/classes.h"

namespace
{

constexpr int COUNT_BLOCK = 1024;
constexpr int COUNT_POINTS = 4;   /* that a thread has in flight */
constexpr int BIN_POINTS = 8;     /* the most that a thread takes */
constexpr int BIN_THREADS = 1024; /* that a multiprocessor holds */

/* Longer runs repay a larger block in f32, where the second gradients fill sectors only in part. */
template <typename T>
constexpr int BIN_BLOCK = sizeof(T) == 4 ? 1024 : 512;

/* To shared memory, by a block of at least KEYS / 8 threads. */
__device__ __forceinline__ void copy_class_table(const backward_plan &plan, uint16_t *class_of_key)
{
    if (threadIdx.x < KEYS / 8)
        kp_store(class_of_key + 8 * threadIdx.x,
                 kp_load<8>(plan.classes->class_of_key + 8 * threadIdx.x));
}

/* A block counts `chunk` points on every hashed level. */
__global__ void __launch_bounds__(COUNT_BLOCK)
    count_classes(const __grid_constant__ grid_args args, const backward_plan plan, uint32_t chunk)
{
    KP_SHARED_DYNAMIC(class_of_key, uint16_t);
    auto *counts = reinterpret_cast<uint32_t *>(class_of_key + KEYS); /* [hashed, CLASSES] */
    kp_chain_release();
    for (int k = threadIdx.x; k < plan.hashed * CLASSES; k += COUNT_BLOCK)
        counts[k] = 0;
    kp_chain_wait();
    copy_class_table(plan, class_of_key);
    __syncthreads();
    for (chunk_of_points<COUNT_BLOCK> own(args.n, chunk); own.has(0); own.skip(COUNT_POINTS)) {
        point x[COUNT_POINTS];
        own.load(args, x);
        class_coordinates points[COUNT_POINTS];
#pragma unroll
        for (int k = 0; k < COUNT_POINTS; k++)
            points[k].set(plan, x[k]);
#pragma unroll 1
        for (int h = 0; h < plan.hashed; h++) {
            uint32_t classes[COUNT_POINTS];
#pragma unroll
            for (int k = 0; k < COUNT_POINTS; k++)
                classes[k] =
                    points[k].class_on(plan, args.level[plan.dense + h].scale, class_of_key);
#pragma unroll
            for (int k = 0; k < COUNT_POINTS; k++)
                if (own.has(k))
                    atomicAdd(&counts[h * CLASSES + classes[k]], 1U);
        }
    }
    __syncthreads();
    for (int k = threadIdx.x; k < plan.hashed * CLASSES; k += COUNT_BLOCK)
        if (counts[k])
            atomicAdd(&plan.ranges[k / CLASSES].counts[k % CLASSES], counts[k]);
}

/* A block a hashed level, and a thread a class. */
__global__ void scan_classes(class_ranges *ranges, uint32_t n)
{
    kp_chain_release();
    kp_chain_wait();
    class_ranges &level = ranges[blockIdx.x];
    level.starts[threadIdx.x] = level.cursors[threadIdx.x] =
        blockIdx.x * n + block_scan(level.counts[threadIdx.x]);
}

/* A record's last word holds both gradients in 16 bits, and the first in f32. */
template <typename T>
__device__ __forceinline__ float gradient_word(T first, T second)
{
    if constexpr (sizeof(T) == 4)
        return first;
    else
        return kp_bit_cast<float>(entry<T>{{first, second}});
}

template <typename T>
__device__ __forceinline__ entry<float> gradient_of(const record &r, float second)
{
    if constexpr (sizeof(T) == 4) {
        return {{r.at[3], second}};
    } else {
        const auto g = kp_bit_cast<entry<T>>(r.at[3]);
        return {{kp_widen(g.at[0]), kp_widen(g.at[1])}};
    }
}

/* A block's points, with the gradients of one level. */
template <typename T>
struct staged_points {
    static constexpr int COUNT = BIN_BLOCK<T> * BIN_POINTS;

    record records[COUNT];
    uint32_t order[COUNT]; /* sorted by class: a point's number << 16 | its class */
    float second_gradients[sizeof(T) == 4 ? COUNT : 1];
};

/* A block takes `chunk` points. Level by level it sorts them in shared memory, so that each class
 * leaves in one coalesced run. Last, it zeroes the dense levels' sums, which are then in L2 when
 * they are wanted. */
template <typename T>
__global__ void __launch_bounds__(BIN_BLOCK<T>, BIN_THREADS / BIN_BLOCK<T>)
    bin_records(const __grid_constant__ grid_args args, const backward_plan plan, uint32_t chunk)
{
    constexpr int BLOCK = BIN_BLOCK<T>;
    KP_SHARED(counts, uint32_t[CLASSES]);
    KP_SHARED(local_starts, uint32_t[CLASSES]);
    KP_SHARED(local_to_global, uint32_t[CLASSES]);
    KP_SHARED_DYNAMIC(staged, staged_points<T>);
    KP_SHARED(class_of_key, uint16_t[KEYS]);
    kp_chain_release();
    const uint32_t t = threadIdx.x;
    const bool has_class = BLOCK == CLASSES || t < CLASSES; /* it reserves room for class t */
    const chunk_of_points<BLOCK> own(args.n, chunk);

    point x[BIN_POINTS];
    own.load(args, x);
    class_coordinates points[BIN_POINTS];
#pragma unroll
    for (int k = 0; k < BIN_POINTS; k++) {
        points[k].set(plan, x[k]);
        kp_store(staged->records[k * BLOCK + t].at, record{{x[k][0], x[k][1], x[k][2], 0}});
    }
    if (has_class)
        counts[t] = 0;
    kp_chain_wait();
    copy_class_table(plan, class_of_key);
    __syncthreads();

    const T *first_row = plan.gradients<T>(args, args.levels) + (own.has(0) ? own.first : 0);
    const T *second_row = first_row + args.n;
#pragma unroll 1
    for (int h = plan.hashed - 1; h >= 0; h--) { /* what is written last is read first, from L2 */
        first_row -= 2 * args.n;
        second_row -= 2 * args.n;
        T g[BIN_POINTS][2] = {};
#pragma unroll
        for (int k = 0; k < BIN_POINTS; k++)
            if (own.has(k)) {
                g[k][0] = kp_load<1, KP_STREAMED>(first_row + k * BLOCK).at[0];
                g[k][1] = kp_load<1, KP_STREAMED>(second_row + k * BLOCK).at[0];
            }
        const float scale = args.level[plan.dense + h].scale;
        uint32_t ranks[BIN_POINTS]; /* among the block's points of a class << 16 | that class */
#pragma unroll
        for (int k = 0; k < BIN_POINTS; k++)
            ranks[k] = points[k].class_on(plan, scale, class_of_key);
#pragma unroll
        for (int k = 0; k < BIN_POINTS; k++)
            ranks[k] |= (own.has(k) ? atomicAdd(&counts[ranks[k]], 1U) : 0) << 16;
        __syncthreads();

        const uint32_t count = has_class ? counts[t] : 0;
        const uint32_t global_start = count ? atomicAdd(&plan.ranges[h].cursors[t], count) : 0;
        const uint32_t local_start = block_scan(count);
        if (has_class) {
            counts[t] = 0;
            local_starts[t] = local_start;
        }
        __syncthreads();

#pragma unroll
        for (int k = 0; k < BIN_POINTS; k++) {
            const uint32_t number = k * BLOCK + t, its_class = ranks[k] & 0xFFFF;
            const uint32_t slot = local_starts[its_class] + (ranks[k] >> 16);
            staged->order[own.has(k) ? slot : number] = number << 16 | its_class;
            staged->records[number].at[3] = gradient_word(g[k][0], g[k][1]);
            if constexpr (sizeof(T) == 4)
                staged->second_gradients[number] = g[k][1];
        }
        if (has_class)
            local_to_global[t] = global_start - local_start;
        __syncthreads();

#pragma unroll
        for (int k = 0; k < BIN_POINTS; k++) {
            const uint32_t slot = k * BLOCK + t, from = staged->order[slot] >> 16;
            const uint32_t to = slot + local_to_global[staged->order[slot] & 0xFFFF];
            record r = kp_load<4>(staged->records[from].at);
#pragma unroll
            for (int d = 0; d < 3; d++)
                r.at[d] = fmaf(scale, r.at[d], 0.5F);
            const float second = sizeof(T) == 4 ? staged->second_gradients[from] : 0;
            if (own.has(k))
                kp_store(plan.records[to].at, r);
            if (own.has(k) && sizeof(T) == 4)
                plan.second_gradients[to] = second;
        }
    }
    for (uint32_t k = kp_thread_index(); k < 4 * plan.cell_count; k += gridDim.x * BLOCK)
        kp_store(plan.cells[k / 4].edges[k % 4].at, kp_pack<float, 4>{});
}

/* It starts a chain. */
template <typename T>
kp_status sort_records(const grid_args &args, const backward_plan &plan, const kp_context *context)
{
    const int multiprocessors = context->device->multiprocessors;
    const uint32_t counted = even_chunk(args.n, multiprocessors, INT32_MAX);
    const uint32_t binned =
        even_chunk(args.n, BIN_THREADS / BIN_BLOCK<T> * multiprocessors, staged_points<T>::COUNT);
    KP_TRY(kp_launch(number_classes, 1, SHAPES, 0, context, plan));
    KP_TRY(kp_launch_chained(count_classes, kp_ceil_div(args.n, counted), COUNT_BLOCK,
                             KEYS * sizeof(uint16_t) + plan.hashed * CLASSES * sizeof(uint32_t),
                             context, args, plan, counted));
    KP_TRY(kp_launch_chained(scan_classes, plan.hashed, CLASSES, 0, context, plan.ranges,
                             static_cast<uint32_t>(args.n)));
    return kp_launch_chained(bin_records<T>, kp_ceil_div(args.n, binned), BIN_BLOCK<T>,
                             sizeof(staged_points<T>), context, args, plan, binned);
}

} // namespace

#endif
