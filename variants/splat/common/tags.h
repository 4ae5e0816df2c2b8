/* A tag is a box in four bytes: its sides in sixteenths of a cell, modulo 128. A tile looks only at
 * boxes within 48 such steps of it, so bit 6 of a difference is its sign, and one subtraction
 * compares all four sides. */
#ifndef VARIANTS_SPLAT_COMMON_TAGS_H
#define VARIANTS_SPLAT_COMMON_TAGS_H

#include "variants/splat/common/bins.h"

namespace
{

__device__ inline unsigned pack_sides(int shift, int a, int b, int c, int d)
{
    const auto side = [shift](int pixel) {
        return static_cast<unsigned>(pixel >> (shift - 4)) & 0x7FU;
    };
    return side(a) | side(b) << 8 | side(~c) << 16 | side(~d) << 24;
}

__device__ inline unsigned tag_of_box(int shift, pixel_box box)
{
    return pack_sides(shift, box.left, box.top, box.right, box.bottom);
}

/* The top bit of each byte keeps a borrow from the next. */
__device__ inline unsigned tag_of_tile(int shift, int2 corner)
{
    return pack_sides(shift, corner.x + TILE - 1, corner.y + TILE - 1, corner.x, corner.y) |
           0x80808080U;
}

__device__ inline bool tags_meet(unsigned tile, unsigned box)
{
    return ((tile - box) & 0x40404040U) == 0;
}

} // namespace

#endif
