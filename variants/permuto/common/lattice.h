/* Between a position and the lattice's plane, on the device. D is the number of dimensions, or 0
 * for the general path, which reads it from the arguments and keeps its arrays in local memory. */
#ifndef VARIANTS_PERMUTO_COMMON_LATTICE_H
#define VARIANTS_PERMUTO_COMMON_LATTICE_H

#include "kernels/permuto/permuto.h"
#include "variants/hashgrid/common/features.h"

namespace
{

using lattice_args = kp_permuto_args;

/* The length of an array with a place for each dimension. */
template <int D>
constexpr int CAPACITY = D ? D : KP_PERMUTO_MAX_DIMS;

/* How many features move at once. */
template <int D>
constexpr int WIDTH = D ? 2 : 1;

/* The number of dimensions, in a type that makes it a constant where it can be. */
template <int D>
struct dims_of {
    int given;

    __device__ __forceinline__ explicit dims_of(const lattice_args &args) : given(args.dims)
    {
    }
    __device__ __forceinline__ operator int() const
    {
        return D ? D : given;
    }
};

/* Calls body(j) for j from 0 to count - 1: unrolled, but on the general path. */
template <int D, typename Body>
__device__ __forceinline__ void repeat(int count, Body body)
{
    if constexpr (D == 0) {
#pragma unroll 1
        for (int j = 0; j < count; j++)
            body(j);
    } else {
#pragma unroll
        for (int j = 0; j < D + 2; j++)
            if (j < count)
                body(j);
    }
}

template <int D>
__device__ __forceinline__ void elevate(const lattice_args &args, int level, const float *x,
                                        float *elevated)
{
    const int dims = dims_of<D>(args);
    float sum = 0;
    repeat<D>(dims, [&](int step) {
        const int d = dims - 1 - step;
        const float scaled = (x[d] + args.shifts[level * dims + d]) * args.scales[level * dims + d];
        elevated[d + 1] = sum - static_cast<float>(d + 1) * scaled;
        sum += scaled;
    });
    elevated[0] = sum;
}

/* The transpose of that map. Calls add(axis, term) for each axis of the position. */
template <int D, typename Add>
__device__ __forceinline__ void elevate_transposed(const lattice_args &args, int level,
                                                   const float *gradient, Add add)
{
    const int dims = dims_of<D>(args);
    float sum = 0;
    repeat<D>(dims, [&](int d) {
        sum += gradient[d];
        add(d, args.scales[level * dims + d] * (sum - static_cast<float>(d + 1) * gradient[d + 1]));
    });
}

/* Calls body(D), with D as a constant. */
template <typename Body>
kp_status with_lattice_dims(const lattice_args &args, Body body)
{
    const bool fast = args.dims >= 2 && args.dims <= 8 && vector_width(args, 2) == 2;
    return kp_with_int<0, 2, 3, 4, 5, 6, 7, 8>(fast ? args.dims : 0, body);
}

} // namespace

#endif
