/* One Gaussian's weights on one patch.
 *
 * A lane takes the rows in an order of its own: its row j is row j ^ (lane % 4) of the patch. So
 * four lanes add their copies of a patch with no selects, and read theirs from different banks. */
#ifndef VARIANTS_SPLAT_COMMON_PATCHES_WEIGHTS_H
#define VARIANTS_SPLAT_COMMON_PATCHES_WEIGHTS_H

#include "variants/splat/common/patches/bits.h"
#include "variants/splat/common/patches/layout.h"

namespace
{

struct row_order {
    int first = static_cast<int>(thread_number() % PATCH);
    float to_second = in_register(first & 1 ? -1.0F : 1.0F);
    float to_third = in_register(first & 2 ? -2.0F : 2.0F);
};

/* Which of a patch's pixels lie inside the window, as bits from the lowest on. */
struct patch_window {
    unsigned columns, rows;
};

__device__ __forceinline__ patch_window window_on(uint2 window, unsigned patch)
{
    return {window.x >> PATCH * (patch % 8), window.y >> PATCH * (patch / 8)};
}

struct patch_weights {
    /* As u, it gives a weight of zero: t is small only if v is large. It is finite, as t is a
     * factor. */
    static constexpr float FAR = 0x1p20F;

    float u[PATCH]; /* by column */
    float v[PATCH]; /* by row */
    float t[PATCH][PATCH];
    float at[PATCH][PATCH];

    /* (dx, dy) leads from the centre to the second column of the lane's first row. A column or a
     * row outside the window is moved far away. */
    template <bool Windowed>
    __device__ __forceinline__ void evaluate(record_shape shape, float v_by_y, float dx, float dy,
                                             const row_order &order, patch_window window)
    {
        u[1] = shape.u_by_x * dx;
        u[0] = u[1] - shape.u_by_x;
        u[2] = u[1] + shape.u_by_x;
        u[3] = fmaf(shape.u_by_x, 2, u[1]);
        v[0] = v_by_y * dy;
        v[1] = fmaf(v_by_y, order.to_second, v[0]);
        v[2] = fmaf(v_by_y, order.to_third, v[0]);
        v[3] = fmaf(v_by_y, order.to_third, v[1]);
#pragma unroll
        for (int j = 0; j < PATCH; j++) {
            const float second = fmaf(shape.t_by_v, v[j], u[1]);
            const bool row_inside = !Windowed || window.rows >> (j ^ order.first) & 1U;
            const float vv = row_inside ? v[j] * v[j] : FAR;
#pragma unroll
            for (int i = 0; i < PATCH; i++) {
                if (Windowed)
                    t[j][i] = fmaf(shape.t_by_v, v[j], window.columns >> i & 1U ? u[i] : FAR);
                else
                    t[j][i] =
                        i == 1 ? second : fmaf(shape.u_by_x, static_cast<float>(i - 1), second);
                at[j][i] = kp_exp2(fmaf(-t[j][i], t[j][i], -vv));
            }
        }
    }
};

} // namespace

#endif
