/* A point's cell on one level of the grid, on the device. Bit d of a corner's number is its side
 * along axis d. */
#ifndef VARIANTS_HASHGRID_COMMON_CELL_H
#define VARIANTS_HASHGRID_COMMON_CELL_H

#include "kernels/hashgrid/hashgrid.h"
#include "kernels/hashgrid/pcg32.h"
#include "variants/hashgrid/common/features.h"

namespace
{

using grid_args = kp_hashgrid_args;

template <int D>
struct point {
    float at[D];
};

template <int D>
__device__ __forceinline__ point<D> load_point(const float *points, int64_t i)
{
    point<D> x;
#pragma unroll
    for (int d = 0; d < D; d++)
        x.at[d] = points[i * D + d];
    return x;
}

/* A long loop that few grids use: one copy serves every corner of every kernel. */
__device__ __attribute__((noinline)) uint32_t rng_hash(uint64_t steps)
{
    return kp_pcg32_draw(KP_HASH_SEED, steps);
}

template <int D>
struct cell {
    static constexpr int CORNERS = 1 << D;

    uint32_t origin[D];
    float u[3][D]; /* the far side's factor, and its first two derivatives in the position */

    __device__ __forceinline__ cell(const grid_args &args, int level, const point<D> &x)
    {
        const float s = args.level[level].scale;
#pragma unroll
        for (int d = 0; d < D; d++) {
            const float p = fmaf(s, x.at[d], 0.5F);
            const float t = p - floorf(p);
            origin[d] = static_cast<uint32_t>(__float2int_rd(p));
            const bool linear = args.interpolation == KP_INTERPOLATE_LINEAR;
            u[0][d] = linear ? t : 0;
            u[1][d] = linear ? s : 0;
            u[2][d] = 0;
            if (args.interpolation == KP_INTERPOLATE_SMOOTHSTEP) {
                u[0][d] = t * t * (3 - 2 * t);
                u[1][d] = s * (6 * t * (1 - t));
                u[2][d] = s * s * (6 - 12 * t);
            }
        }
    }

    __device__ __forceinline__ uint32_t coordinate(int corner, int d) const
    {
        return origin[d] + (corner >> d & 1);
    }

    __device__ __forceinline__ uint32_t sum_with(const uint32_t *factors, int corner) const
    {
        uint32_t sum = 0;
#pragma unroll
        for (int d = 0; d < D; d++)
            sum += coordinate(corner, d) * factors[d];
        return sum;
    }

    __device__ __forceinline__ uint32_t xor_with(const uint32_t *factors, int corner) const
    {
        uint32_t mixed = 0;
#pragma unroll
        for (int d = 0; d < D; d++)
            mixed ^= coordinate(corner, d) * factors[d];
        return mixed;
    }

    __device__ __forceinline__ uint32_t rng_hash_of(int corner) const
    {
        uint64_t steps = 0;
#pragma unroll
        for (int d = 0; d < D; d++)
            steps ^= uint64_t{coordinate(corner, d)} << d * (64 / D);
        return rng_hash(steps);
    }

    /* Each corner's hash, or its place in a count along the axes with these strides. */
    __device__ __forceinline__ void number(const grid_args &args, bool hashed,
                                           const uint32_t (&strides)[D],
                                           uint32_t (&numbers)[CORNERS]) const
    {
        const auto each = [&](auto number_of) {
#pragma unroll
            for (int k = 0; k < CORNERS; k++)
                numbers[k] = number_of(k);
        };
        if (!hashed)
            each([&](int k) { return sum_with(strides, k); });
        else if (args.hash == KP_HASH_BASE_CONVERT)
            each([&](int k) { return sum_with(args.factors, k); });
        else if (args.hash == KP_HASH_RNG)
            each([&](int k) { return rng_hash_of(k); });
        else
            each([&](int k) { return xor_with(args.factors, k); });
    }

    __device__ __forceinline__ float factor(int corner, int d, int order) const
    {
        return corner >> d & 1 ? u[order][d] : order ? -u[order][d] : 1 - u[0][d];
    }

    /* A corner's weight, or its derivative along `axis`. */
    __device__ __forceinline__ float weight(int corner, int axis = -1) const
    {
        float product = factor(corner, 0, axis == 0);
#pragma unroll
        for (int d = 1; d < D; d++)
            product *= factor(corner, d, axis == d);
        return product;
    }

    /* The derivative of weight(corner, axis) along `v`, by the product rule. */
    __device__ __forceinline__ float weight_along(const point<D> &v, int corner,
                                                  int axis = -1) const
    {
        float product = factor(corner, 0, axis == 0);
        float slope = v.at[0] * factor(corner, 0, 1 + (axis == 0));
#pragma unroll
        for (int d = 1; d < D; d++) {
            slope = fmaf(slope, factor(corner, d, axis == d),
                         product * (v.at[d] * factor(corner, d, 1 + (axis == d))));
            product *= factor(corner, d, axis == d);
        }
        return slope;
    }
};

/* The first vector of each corner's entry, of `width` features; NO_VECTOR for a corner that plays
 * no part, as all do in a lane that is not `live`. */
template <int D>
__device__ __forceinline__ void find_vectors(const grid_args &args, int l, const cell<D> &c,
                                             bool live, int width, uint32_t (&vector_ids)[1 << D])
{
    const kp_hashgrid_level &level = args.level[l];
    uint32_t strides[D];
    strides[0] = 1;
#pragma unroll
    for (int d = 1; d < D; d++)
        strides[d] = d < level.axes ? strides[d - 1] * level.resolution : 0;
    c.number(args, level.axes == 0, strides, vector_ids);

    const bool all = live && args.interpolation != KP_INTERPOLATE_NEAREST;
#pragma unroll
    for (int k = 0; k < 1 << D; k++) {
        /* The quotient is short by at most one. */
        const uint32_t rest =
            vector_ids[k] - __umulhi(vector_ids[k], level.reciprocal) * level.size;
        const uint32_t entry = min(rest, rest - level.size);
        vector_ids[k] = (k ? all : live) ? entry * (args.features / width) : NO_VECTOR;
    }
}

/* Calls body(dims, width), with both as constants. Cells of 16 corners have no registers to spare
 * for more than two features. */
template <int Widest, typename Body>
kp_status with_cell_shape(const grid_args &args, Body body)
{
    return kp_with_int<2, 3, 4>(args.dims, [&](auto dims) {
        constexpr int MOST = decltype(dims)::value < 4 && Widest > 2 ? 4 : 2;
        return kp_with_int<1, 2, MOST>(vector_width(args, MOST),
                                       [&](auto width) { return body(dims, width); });
    });
}

} // namespace

#endif
