/* The exponential of the `sorted` kernels. */
#ifndef VARIANTS_GRID_SORTED_WARP_EXP_H
#define VARIANTS_GRID_SORTED_WARP_EXP_H

#include "kernproof/device/warp.h"

namespace
{

/* exp(-p x) for p x from -700 to 1e7, in half the instructions of exp(). The lanes of a warp hold a
 * table of 2^(lane / 32), so all must call it together. It stops falling at about 1e-301. Its error
 * grows with p x, as that of the argument does. */
struct warp_exp {
    double entry = exp2(kp_lane() / 32.0);

    __device__ static double rate_of(double p)
    {
        return p * (-32 / M_LN2);
    }

    __device__ __forceinline__ double operator()(double rate, double x) const
    {
        constexpr double ROUNDER = 0x1.8p52, STEP = M_LN2 / 32;
        const double rounded = fma(rate, x, ROUNDER);
        const double rest = fma(rate, x, ROUNDER - rounded);
        const auto whole = kp_bit_cast<int2>(rounded).x;
        auto base = kp_bit_cast<uint2>(__shfl_sync(KP_ALL_LANES, entry, whole & 31));
        base.y += static_cast<unsigned>(max(whole >> 5, -1000)) << 20;
        constexpr double C2 = STEP * STEP / 2, C3 = C2 * STEP / 3, C4 = C3 * STEP / 4,
                         C5 = C4 * STEP / 5, C6 = C5 * STEP / 6;
        const double series =
            STEP + rest * (C2 + rest * (C3 + rest * (C4 + rest * (C5 + rest * C6))));
        return fma(kp_bit_cast<double>(base) * rest, series, kp_bit_cast<double>(base));
    }
};

} // namespace

#endif
