/* A task's two shells about their common centre, for kernels. */
#ifndef VARIANTS_GRID_COMMON_PAIR_H
#define VARIANTS_GRID_COMMON_PAIR_H

#include "kernels/grid/sizes.h"
#include "kernproof/device.h"

namespace
{

/* Side 0 is A, and side 1 is B. */
struct shell_pair {
    int top[2], least[2]; /* momenta */
    double zeta[2];
    double shift[2][3]; /* P - A and P - B */
    double prefactor;   /* K */
};

__device__ inline shell_pair pair_of(const kp_grid_task &task)
{
    shell_pair pair = {{static_cast<int>(task.la_max), static_cast<int>(task.lb_max)},
                       {static_cast<int>(task.la_min), static_cast<int>(task.lb_min)},
                       {task.zeta, task.zetb}};
    const double inverse = 1 / (task.zeta + task.zetb);
    double distance2 = 0;
#pragma unroll
    for (int c = 0; c < 3; c++) {
        pair.shift[0][c] = task.zetb * inverse * task.rab[c];
        pair.shift[1][c] = -task.zeta * inverse * task.rab[c];
        distance2 += task.rab[c] * task.rab[c];
    }
    pair.prefactor = exp(-task.zeta * task.zetb * inverse * distance2);
    return pair;
}

/* How many pairs of exponents (y, z) sum to less than m. */
__host__ __device__ constexpr int triangle(int m)
{
    return m * (m + 1) / 2;
}

} // namespace

#endif
