/* Where pixels lie along an axis of `size` of them, on the host. */
#ifndef KERNELS_SPLAT_PIXELS_H
#define KERNELS_SPLAT_PIXELS_H

#include <stdint.h>

/* Pixels to a unit of the coordinates. */
static inline double pixels_per_unit(int64_t size)
{
    return size > 1 ? (double)(size - 1) / 2 : 1;
}

static inline double pixel_position(int64_t pixel, int64_t size)
{
    return (double)(2 * pixel - (size - 1)) / 2 / pixels_per_unit(size);
}

#endif
