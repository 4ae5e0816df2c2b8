/* Harmonics with each polynomial in z written as a product over its roots.
 *
 * A factor z^2 - r^2 is one fused multiply-add, so nothing cancels after a rounding, as it does in
 * the expanded form and, near the poles, in the recurrence. No polynomial waits for another either,
 * so a kernel may take them in any order.
 */
#ifndef VARIANTS_SH_COMMON_FACTORED_H
#define VARIANTS_SH_COMMON_FACTORED_H

#include "kernproof/device.h"
#include "variants/sh/common/polynomials.h"

namespace
{

/* lead (z^2 - squares[0]) (z^2 - squares[1]) ..., times z if its degree is odd. */
template <typename R>
struct sh_factors {
    R lead;
    R squares[SH_BANDS / 2 - 1]; /* the largest first */
    R residue; /* lead times what rounding added to squares[0], which matters most */
    R slope;   /* its derivative over the polynomial of the next order, which is a constant */
};

template <typename R>
struct sh_factor_table {
    sh_factors<R> at[SH_BANDS][SH_BANDS]; /* by band and order */
};

/* Divides a polynomial by its largest root, which it returns. All its roots are real and under 1,
 * so Newton's steps from 1 fall steadily to that one. */
constexpr sh_exact sh_take_root(sh_series &series, int degree)
{
    for (sh_exact root = 1;;) {
        sh_series quotient = {};
        sh_exact value = series.at[degree];
        sh_exact slope = 0;
        for (int i = degree - 1; i >= 0; i--) {
            quotient.at[i] = value;
            slope = slope * root + value;
            value = value * root + series.at[i];
        }
        if (root - value / slope >= root) {
            series = quotient;
            return root;
        }
        root -= value / slope;
    }
}

template <typename R>
constexpr sh_factors<R> sh_factorise(int l, int m)
{
    const sh_series in_z = sh_polar_series(l, m);
    const int count = (l - m) / 2;
    sh_series in_square = {};
    for (int i = 0; i <= count; i++)
        in_square.at[i] = in_z.at[2 * i + (l - m) % 2];

    const sh_exact lead = in_z.at[l - m];
    sh_factors<R> factors = {static_cast<R>(lead), {}, 0, 0};
    for (int i = 0; i < count; i++) {
        const sh_exact square = sh_take_root(in_square, count - i);
        factors.squares[i] = static_cast<R>(square);
        if (i == 0)
            factors.residue = static_cast<R>(lead * (factors.squares[0] - square));
    }
    if (m < l) {
        const sh_series next = sh_polar_series(l, m + 1); /* CUDA 12 cannot index a temporary */
        factors.slope = static_cast<R>(lead * (l - m) / next.at[l - m - 1]);
    }
    return factors;
}

template <typename R>
constexpr sh_factor_table<R> sh_factorise_all()
{
    sh_factor_table<R> table = {};
    for (int l = 0; l < SH_BANDS; l++)
        for (int m = 0; m <= l; m++)
            table.at[l][m] = sh_factorise<R>(l, m);
    return table;
}

template <typename R>
__device__ constexpr sh_factor_table<R> SH_FACTORS = sh_factorise_all<R>();

template <typename R>
__device__ __forceinline__ R sh_polar(int l, int order, R z)
{
    const sh_factors<R> &factors = SH_FACTORS<R>.at[l][order];
    const int count = (l - order) / 2;
    R product = factors.lead;
    if (count > 0)
        product = fma(product, fma(z, z, -factors.squares[0]), factors.residue);
    if (count > 1)
        product *= fma(z, z, -factors.squares[1]);
    if (count > 2)
        product *= fma(z, z, -factors.squares[2]);
    static_assert(SH_BANDS <= 8, "more bands have more factors");
    return (l - order) % 2 ? product * z : product;
}

/* For order < l. */
template <typename R>
__device__ __forceinline__ R sh_polar_slope(int l, int order, R z)
{
    return SH_FACTORS<R>.at[l][order].slope * sh_polar(l, order + 1, z);
}

/* A direction and the power of x + iy at one order; sh_advance moves it to the next. */
template <typename R>
struct sh_cursor {
    R x, y, z, sign;
    R re, im;             /* (x + iy)^order */
    R slope_re, slope_im; /* its derivative in x; the one in y is i times that */
};

/* At order 0. */
template <typename R>
__device__ __forceinline__ sh_cursor<R> sh_start(const R *direction, float sign)
{
    return {sign * direction[0], sign * direction[1], direction[2], sign, 1, 0, 0, 0};
}

/* To `order`, from the one before. Order 1 is set apart so that NaN in x or y stays there. */
template <typename R>
__device__ __forceinline__ void sh_advance(sh_cursor<R> &at, int order)
{
    if (order == 0)
        return;
    const R re = at.re;
    const R im = at.im;
    at.slope_re = at.sign * R(order) * re;
    at.slope_im = at.sign * R(order) * im;
    at.re = order == 1 ? at.x : fma(at.x, re, -(at.y * im));
    at.im = order == 1 ? at.y : fma(at.x, im, at.y * re);
}

/* The cursor must be at order |m|. */
template <sh_part Part, typename R>
__device__ __forceinline__ R sh_factored(const sh_cursor<R> &at, int l, int m)
{
    const int order = m < 0 ? -m : m;
    if (sh_vanishes(Part, l, m))
        return 0;
    if constexpr (Part == SH_BY_Z)
        return sh_polar_slope(l, order, at.z) * (m < 0 ? at.im : at.re);
    const R polar = sh_polar(l, order, at.z);
    if constexpr (Part == SH_BY_X)
        return polar * (m < 0 ? at.slope_im : at.slope_re);
    if constexpr (Part == SH_BY_Y)
        return polar * (m < 0 ? at.slope_re : -at.slope_im);
    return polar * (m < 0 ? at.im : at.re);
}

} // namespace

#endif
