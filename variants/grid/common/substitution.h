/* Between Cartesian polynomials and those in lattice coordinates. Putting d = u dh into a monomial
 * keeps its degree, so each degree has one square matrix, which all tasks share. */
#ifndef VARIANTS_GRID_COMMON_SUBSTITUTION_H
#define VARIANTS_GRID_COMMON_SUBSTITUTION_H

#include "variants/grid/common/pair.h"

namespace
{

/* The elements of the matrices of all lower degrees. */
__host__ __device__ inline int matrices_below(int degree)
{
    int count = 0;
    for (int l = 0; l < degree; l++)
        count += triangle(l + 1) * triangle(l + 1);
    return count;
}

/* The sum y + z of the monomial at a position among those of one degree. */
__device__ inline int triangle_row(int position)
{
    return static_cast<int>((sqrtf(static_cast<float>(8 * position + 2)) - 1) / 2);
}

/* The position one degree lower, of the monomial with one power less along an axis; or -1. */
__device__ inline int lowered(int degree, int position, int axis)
{
    const int row = triangle_row(position);
    const int z = position - triangle(row);
    if (axis == 0)
        return row < degree ? position : -1;
    return axis == 1 ? (z < row ? position - row : -1) : (z > 0 ? position - row - 1 : -1);
}

/* Row i of a matrix is Cartesian monomial i: one of the degree below, times a coordinate. */
__global__ void fill_matrices(const __grid_constant__ kp_grid_frame frame, int top,
                              double *matrices)
{
    if (threadIdx.x == 0)
        matrices[0] = 1;
    for (int degree = 1; degree <= top; degree++) {
        __syncthreads();
        const double *below = matrices + matrices_below(degree - 1);
        double *matrix = matrices + matrices_below(degree);
        const int side = triangle(degree + 1);
        for (int i = threadIdx.x; i < side * side; i += blockDim.x) {
            int c = 0;
            while (lowered(degree, i / side, c) < 0)
                c++;
            const double *row = below + lowered(degree, i / side, c) * triangle(degree);
            double sum = 0;
            for (int e = 0; e < 3; e++)
                if (const int column = lowered(degree, i % side, e); column >= 0)
                    sum += frame.dh[e][c] * row[column];
            matrix[i] = sum;
        }
    }
}

constexpr int SUBSTITUTING_LANES = 8;

/* Coefficients go to lattice coordinates, and moments come from them. */
template <bool Moments>
__global__ void apply_matrices(const __grid_constant__ kp_grid_args args, const int64_t *starts,
                               const double *__restrict__ matrix, const double *__restrict__ in,
                               double *__restrict__ out)
{
    const int64_t t = kp_thread_index() / SUBSTITUTING_LANES;
    if (t >= args.n)
        return;
    int64_t first = starts[t];
    for (int degree = 0, top = kp_grid_degree(&args, &args.tasks[t]); degree <= top; degree++) {
        const int side = triangle(degree + 1);
        for (int i = threadIdx.x % SUBSTITUTING_LANES; i < side; i += SUBSTITUTING_LANES) {
            double sum = 0;
            for (int j = 0; j < side; j++)
                sum += matrix[Moments ? i * side + j : j * side + i] * in[first + j];
            out[first + i] = sum;
        }
        first += side;
        matrix += side * side;
    }
}

template <bool Moments>
kp_status substitute(const kp_grid_args *args, const int64_t *starts, double *matrices,
                     const double *in, double *out, const kp_context *context)
{
    constexpr int THREADS = 256;
    KP_TRY(kp_launch(fill_matrices, 1, THREADS, 0, context, args->frame, args->totals.degree,
                     matrices));
    return kp_launch(apply_matrices<Moments>, kp_ceil_div(args->n * SUBSTITUTING_LANES, THREADS),
                     THREADS, 0, context, *args, starts, matrices, in, out);
}

} // namespace

#endif
