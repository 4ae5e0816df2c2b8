/* A copy of the potential in which neighbouring planes lie a constant apart, so that one address
 * serves the loads from several. */
#ifndef VARIANTS_GRID_SORTED_PADDED_H
#define VARIANTS_GRID_SORTED_PADDED_H

#include "kernels/grid/grid.h"
#include "kernproof/device/chain.h"
#include "kernproof/device/warp.h"

namespace
{

/* Rows are cut into pieces of PITCH points. The order is [piece][y][z][x], and the first HALO
 * planes come again after the last. */
constexpr int PITCH = 144, HALO = 3;

struct padded_grid {
    double *data;
    int64_t y_stride, piece_stride, size;
    unsigned y_period; /* in places */

    __device__ int place(int e, int index) const
    {
        return e == 0   ? index / PITCH * static_cast<int>(piece_stride) + index % PITCH
               : e == 1 ? index * static_cast<int>(y_stride)
                        : index * PITCH;
    }
};

inline padded_grid pad(const kp_grid_frame &frame)
{
    constexpr int HALF_THE_BANKS = 8; /* between neighbouring rows */
    padded_grid padded = {};
    padded.y_stride = int64_t{frame.points[2] + HALO} * PITCH + HALF_THE_BANKS;
    padded.piece_stride = kp_ceil_div(frame.points[1], 2) * 2 * padded.y_stride;
    padded.size = kp_ceil_div(frame.points[0], PITCH) * padded.piece_stride;
    padded.y_period = static_cast<unsigned>(frame.points[1] * padded.y_stride);
    return padded;
}

/* A warp copies a row. It may be chained to a kernel that writes neither grid. */
__global__ void copy_potential(const __grid_constant__ kp_grid_frame frame, padded_grid padded,
                               const double *__restrict__ grid)
{
    kp_chain_release();
    const auto row = static_cast<int>(kp_thread_index() / 32);
    const int y = row % frame.points[1], z = row / frame.points[1];
    if (z >= frame.points[2] + HALO)
        return;
    const double *from = grid + (z % frame.points[2] * frame.points[1] + y) * frame.points[0];
    double *to = padded.data + padded.place(1, y) + padded.place(2, z);
#pragma unroll 4
    for (int x = kp_lane(); x < frame.points[0]; x += 32)
        to[padded.place(0, x)] = __ldg(&from[x]);
    if (row == 0)
        kp_chain_wait();
}

} // namespace

#endif
