/* Which slices of a hashed level a point touches.
 *
 * An entry's top bits name its slice. While x is less than a slice's size, those bits of the hash
 * depend on y and z alone, so each of a cell's four edges along x lies in one slice. Few sets of up
 * to four slices occur: each is a *class*. A point whose x is out of that range is an *outlier*. */
#ifndef VARIANTS_HASHGRID_BINNED_CLASSES_H
#define VARIANTS_HASHGRID_BINNED_CLASSES_H

#include "variants/hashgrid/binned/plan.h"

namespace
{

constexpr uint32_t OUTLIERS = CLASSES - 1;
constexpr uint32_t MAX_SLICES = 1 << MAX_SLICE_BITS;
constexpr int SHAPES = MAX_SLICES * MAX_SLICES;

/* floor(p) + FLOOR_BIAS, for |p| < 2^22, without the slow conversion unit. The float's low 22 bits
 * are those of floor(p), and the hash needs no more. */
constexpr float FLOOR_BIAS = 0x1.8p23F;

__device__ __forceinline__ float biased_floor(float p)
{
#ifdef __CUDACC__
    return __fadd_rd(p, FLOOR_BIAS);
#else
    return floorf(p) + FLOOR_BIAS;
#endif
}

/* What a point's class depends on. An outlier's y is NaN. */
struct class_coordinates {
    float y, z;

    /* What is in range on the finest level is so on all. */
    __device__ __forceinline__ void set(const backward_plan &plan, const point &x)
    {
        const auto p = [&](int d) { return fmaf(plan.finest_scale, x[d], 0.5F); };
        const bool in_range = p(0) >= 0 && p(0) < plan.slice_size - 1 && fabsf(p(1)) < 0x1p22F &&
                              fabsf(p(2)) < 0x1p22F;
        y = in_range ? x[1] : NAN;
        z = x[2];
    }

    /* A key has six bits for y, then six for z: the top five of the near side's term of the hash,
     * and the last of the far side's five, which tells whether the addition between them carried.
     */
    __device__ __forceinline__ uint32_t class_on(const backward_plan &plan, float scale,
                                                 const uint16_t *class_of_key) const
    {
        const float cell[2] = {biased_floor(fmaf(scale, y, 0.5F)),
                               biased_floor(fmaf(scale, z, 0.5F))};
        uint32_t key = 0;
#pragma unroll
        for (int axis = 0; axis < 2; axis++) {
            const uint32_t near = __float_as_uint(cell[axis]) * plan.top_primes[axis];
            key = key << 5 | near >> 27;
            key = key << 1 | (near + plan.top_primes[axis]) << 4 >> 31;
        }
        const uint32_t listed = class_of_key[key];
        return isnan(cell[0]) ? OUTLIERS : listed;
    }
};

/* The slices of a class: lowest, lowest ^ a, lowest ^ b and lowest ^ a ^ b. Its shape is (a, b). */
struct slice_set {
    uint32_t shape, lowest;

    __device__ slice_set(const backward_plan &plan, uint32_t key)
    {
        const int unused_bits = MAX_SLICE_BITS - plan.slice_bits;
        uint32_t first = 0, steps[2];
#pragma unroll
        for (int axis = 0; axis < 2; axis++) {
            const uint32_t bits = axis ? key % 64 : key / 64;
            const uint32_t near = bits / 2;
            const uint32_t no_carry = near + (plan.top_primes[axis] >> 27);
            const uint32_t far = (no_carry + (no_carry ^ bits) % 2) % MAX_SLICES;
            first ^= near >> unused_bits;
            steps[axis] = (near ^ far) >> unused_bits;
        }
        const uint32_t both = steps[0] ^ steps[1];
        shape =
            max(max(steps[0], steps[1]), both) * MAX_SLICES + min(min(steps[0], steps[1]), both);
        lowest = min(min(first, first ^ both), min(first ^ steps[0], first ^ steps[1]));
    }

    __device__ uint32_t members() const
    {
        const uint32_t a = shape / MAX_SLICES, b = shape % MAX_SLICES;
        return 1U << lowest | 1U << (lowest ^ a) | 1U << (lowest ^ b) | 1U << (lowest ^ a ^ b);
    }
};

/* One block, with a thread for each shape. It also zeroes the counters. Classes are numbered in
 * order of shape, so the blocks that read a class do so at about the same time, and share it in L2.
 */
__global__ void __launch_bounds__(SHAPES) number_classes(const backward_plan plan)
{
    KP_SHARED(lowests, uint32_t[SHAPES]); /* a bit for each class of a shape */
    KP_SHARED(first_class, uint32_t[SHAPES]);
    KP_SHARED(members, uint32_t[CLASSES]);
    kp_chain_release();
    const uint32_t t = threadIdx.x;
    lowests[t] = 0;
    if (t < CLASSES)
        members[t] = 0;
    __syncthreads();
    for (uint32_t key = t; key < KEYS; key += SHAPES) {
        const slice_set set(plan, key);
        atomicOr(&lowests[set.shape], 1U << set.lowest);
    }
    __syncthreads();
    first_class[t] = block_scan(__popc(lowests[t]));
    __syncthreads();
    for (uint32_t key = t; key < KEYS; key += SHAPES) {
        const slice_set set(plan, key);
        const uint32_t number =
            first_class[set.shape] + __popc(lowests[set.shape] & ((1U << set.lowest) - 1));
        plan.classes->class_of_key[key] = number;
        atomicOr(&members[number], set.members());
    }
    __syncthreads();
    if (t < CLASSES) {
        plan.classes->slices_of_class[t] = members[t];
        for (int h = 0; h < plan.hashed; h++)
            plan.ranges[h].counts[t] = 0;
    }
    if (t == 0)
        *plan.dense_queue = 0;
}

} // namespace

#endif
