/* Sums the tasks' virials, in a fixed order. */
#ifndef VARIANTS_GRID_COMMON_VIRIAL_H
#define VARIANTS_GRID_COMMON_VIRIAL_H

#include "kernels/grid/grid.h"
#include "kernproof/device.h"

namespace
{

constexpr int VIRIAL_SIZE = 9;
constexpr int VIRIAL_THREADS = 256;

/* A block sums one element. */
__global__ void add_up_virials(const double *parts, int64_t n, double *virial)
{
    KP_SHARED(sums, double[VIRIAL_THREADS]);
    double sum = 0;
#pragma unroll 8
    for (int64_t t = threadIdx.x; t < n; t += VIRIAL_THREADS)
        sum += parts[t * VIRIAL_SIZE + blockIdx.x];
    sums[threadIdx.x] = sum;
    for (unsigned half = VIRIAL_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        virial[blockIdx.x] = sums[0];
}

/* `parts` is [n, 3, 3]. */
inline kp_status sum_virials(const kp_grid_args *args, const double *parts,
                             const kp_context *context)
{
    return kp_launch(add_up_virials, VIRIAL_SIZE, VIRIAL_THREADS, 0, context, parts, args->n,
                     args->virial);
}

} // namespace

#endif
