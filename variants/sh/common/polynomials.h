/* The polynomials of the harmonics, derived from their recurrences while compiling. Device code
 * reads the resulting tables in unrolled loops, so that every entry becomes a literal. */
#ifndef VARIANTS_SH_COMMON_POLYNOMIALS_H
#define VARIANTS_SH_COMMON_POLYNOMIALS_H

#include "kernels/sh/sh.h"

namespace
{

constexpr int SH_BANDS = KP_SH_MAX_DEGREE;

/* What is wanted of a harmonic. The first three are derivatives. */
enum sh_part { SH_BY_X, SH_BY_Y, SH_BY_Z, SH_VALUE };

/* Wider than any kernel's arithmetic, so that each table entry is rounded once. */
using sh_exact = long double;

struct sh_series {
    sh_exact at[SH_BANDS]; /* by power */
};

constexpr sh_exact sh_sqrt(sh_exact square)
{
    sh_exact root = square > 1 ? square : 1;
    while ((root + square / root) / 2 < root)
        root = (root + square / root) / 2;
    return root;
}

/* The polynomial in z of band l and order m >= 0, normalised, by the three-term recurrence. */
constexpr sh_series sh_polar_series(int l, int m)
{
    constexpr sh_exact PI = 3.14159265358979323846264338327950288L;
    sh_exact square = (m ? 2 : 1) / (4 * PI);
    for (int i = 1; i <= m; i++)
        square *= sh_exact(2 * i + 1) / (2 * i);

    sh_series before = {};
    sh_series last = {{sh_sqrt(square)}};
    sh_exact last_gain = 1;
    for (int band = m + 1; band <= l; band++) {
        const sh_exact gain = sh_sqrt(sh_exact(4 * band * band - 1) / (band * band - m * m));
        sh_series next = {};
        for (int i = 0; i < SH_BANDS; i++)
            next.at[i] = gain * ((i ? last.at[i - 1] : 0) - before.at[i] / last_gain);
        before = last;
        last = next;
        last_gain = gain;
    }
    return last;
}

/* The position of harmonic (l, m) among a direction's values. */
constexpr int sh_index(int l, int m)
{
    return l * l + l + m;
}

/* Whether a derivative is zero everywhere. It stays zero, whatever the direction holds. */
constexpr bool sh_vanishes(sh_part part, int l, int m)
{
    if (part == SH_BY_Z)
        return m == l || m == -l;
    return part != SH_VALUE && (m == 0 || m == (part == SH_BY_X ? -1 : 1));
}

/* The tables lack the sign (-1)^m: kernels multiply x and y, and derivatives in them, by this. */
constexpr float sh_sign(kp_sh_phase phase)
{
    return phase == KP_SH_CS ? -1.0F : 1.0F;
}

} // namespace

#endif
