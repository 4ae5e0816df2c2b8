/* The extent of a grid or a block, as both back ends' kp_launch take it. */
#ifndef KERNPROOF_DEVICE_GRID_H
#define KERNPROOF_DEVICE_GRID_H

#include <stdint.h>

namespace
{

/* 64-bit, so that a grid that is too large is refused and not wrapped. An empty grid is no work. */
struct kp_extent {
    int64_t x, y, z;

    kp_extent(int64_t nx, int64_t ny = 1, int64_t nz = 1) : x(nx), y(ny), z(nz)
    {
    }
    kp_extent(dim3 extent) : x(extent.x), y(extent.y), z(extent.z)
    {
    }
    bool empty() const
    {
        return x == 0 || y == 0 || z == 0;
    }
    bool fits() const
    {
        return x > 0 && x <= INT32_MAX && y > 0 && y <= 65535 && z > 0 && z <= 65535;
    }
    dim3 narrow() const
    {
        return dim3(static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z));
    }
};

/* Lets a macro write an array type before a name. */
template <typename T>
using kp_type = T;

} // namespace

#endif
