/* Harmonics as sums of monomials over shared powers of x, y and z, as the naive variants' sources
 * write them out. */
#ifndef VARIANTS_SH_COMMON_EXPANDED_H
#define VARIANTS_SH_COMMON_EXPANDED_H

#include "kernproof/device.h"
#include "variants/sh/common/polynomials.h"

namespace
{

struct sh_coefficients {
    double polar[SH_BANDS][SH_BANDS][SH_BANDS]; /* by band, order and power of z */
    double planar[SH_BANDS][SH_BANDS]; /* by order and power of y: odd powers are imaginary */
};

constexpr sh_coefficients sh_expand()
{
    sh_coefficients table = {};
    for (int l = 0; l < SH_BANDS; l++)
        for (int m = 0; m <= l; m++) {
            const sh_series series = sh_polar_series(l, m);
            for (int i = 0; i < SH_BANDS; i++)
                table.polar[l][m][i] = static_cast<double>(series.at[i]);
        }
    /* Multiply by x + iy: an imaginary term times iy is real, with its sign turned. */
    table.planar[0][0] = 1;
    for (int m = 1; m < SH_BANDS; m++)
        for (int i = 0; i <= m; i++)
            table.planar[m][i] =
                table.planar[m - 1][i] + (i ? (i % 2 ? 1 : -1) * table.planar[m - 1][i - 1] : 0);
    return table;
}

__device__ constexpr sh_coefficients SH_COEFFICIENTS = sh_expand();

/* R is the type that the monomials are summed in. */
template <typename R>
struct sh_powers {
    R base[3];
    R even[3][SH_BANDS / 2];
    R sign;

    __device__ __forceinline__ R of(int axis, int exponent) const
    {
        return exponent % 2 ? even[axis][exponent / 2] * base[axis] : even[axis][exponent / 2];
    }
};

/* The even powers are rounded to `Rounded`. */
template <typename R, typename Rounded, typename Component>
__device__ __forceinline__ sh_powers<R> sh_raise(const Component *direction, float sign)
{
    sh_powers<R> powers;
    powers.sign = sign;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const Component base = axis == 2 ? direction[axis] : sign * direction[axis];
        const Component square = kp_widen(kp_narrow<Rounded>(base * base));
        Component even = 1;
        powers.base[axis] = base;
#pragma unroll
        for (int i = 0; i < SH_BANDS / 2; i++) {
            powers.even[axis][i] = even;
            even = i ? kp_widen(kp_narrow<Rounded>(even * square)) : square;
        }
    }
    return powers;
}

/* `gain` times the polynomial in z, or times its derivative. Sums start from -0, which an addition
 * folds away. */
template <typename R>
__device__ __forceinline__ R sh_polar_sum(const sh_powers<R> &powers, int l, int order, bool slope,
                                          int gain)
{
    R sum = -0.0;
#pragma unroll
    for (int term = 0; term < SH_BANDS / 2; term++) {
        const int i = l - order - 2 * term;
        if (i >= slope)
            sum += R(SH_COEFFICIENTS.polar[l][order][i] * gain * (slope ? i : 1)) *
                   powers.of(2, i - slope);
    }
    return sum;
}

/* The real or imaginary part of (x + iy)^order. */
template <typename R>
__device__ __forceinline__ R sh_planar_sum(const sh_powers<R> &powers, int order, bool imaginary)
{
    R sum = -0.0;
#pragma unroll
    for (int term = 0; term < SH_BANDS / 2; term++) {
        const int i = 2 * term + imaginary;
        if (i <= order)
            sum += R(SH_COEFFICIENTS.planar[order][i]) * powers.of(0, order - i) * powers.of(1, i);
    }
    return sum;
}

template <sh_part Part, typename R>
__device__ __forceinline__ R sh_expanded(const sh_powers<R> &powers, int l, int m)
{
    if (sh_vanishes(Part, l, m))
        return 0;
    const int order = m < 0 ? -m : m;
    if constexpr (Part == SH_VALUE || Part == SH_BY_Z)
        return sh_polar_sum(powers, l, order, Part == SH_BY_Z, 1) *
               sh_planar_sum(powers, order, m < 0);
    /* The derivative of (x + iy)^m is m (x + iy)^(m - 1) in x, and i times that in y. */
    const R polar =
        sh_polar_sum(powers, l, order, false, Part == SH_BY_Y && m > 0 ? -order : order);
    return powers.sign * polar * sh_planar_sum(powers, order - 1, (m < 0) == (Part == SH_BY_X));
}

/* Calls visit(l, m) in the order of storage, and stops after the bands of a run-time degree. */
template <int Bands = SH_BANDS, typename Visit>
__device__ __forceinline__ void sh_each_harmonic(int degree, Visit visit)
{
#pragma unroll
    for (int l = 0; l < Bands; l++) {
#pragma unroll
        for (int m = 1 - Bands; m < Bands; m++)
            if (-l <= m && m <= l)
                visit(l, m);
        if (degree <= l + 1)
            return;
    }
}

/* Stores a direction's harmonics one at a time, `stride` elements apart. */
template <sh_part Part, int Bands = SH_BANDS, typename T>
__device__ __forceinline__ void sh_store_each(const sh_powers<kp_compute<T>> &powers, int degree,
                                              T *out, uint32_t stride)
{
    sh_each_harmonic<Bands>(degree, [&](int l, int m) {
        out[sh_index(l, m) * stride] = kp_narrow<T>(sh_expanded<Part>(powers, l, m));
    });
}

/* The sources index tensors in 32 bits. `width` is the elements of a direction in the widest. */
inline const char *sh_refuse_wide_index(int64_t n, int width)
{
    return n * (width > 3 ? width : 3) > INT32_MAX ? "its 32-bit index ends at 2^31 elements"
                                                   : nullptr;
}

} // namespace

#endif
