/* Harmonics as explicit sums of monomials, by Rodrigues' formula and the binomial theorem, in long
 * double so that f64 kernels can be judged too. The variants use recurrences instead. */
#include "reference/sh/harmonics.h"

#include <float.h>
#include <stdlib.h>
#include <threads.h>

enum { HARMONICS = KP_SH_MAX_DEGREE * KP_SH_MAX_DEGREE, MAX_TERMS = KP_SH_MAX_DEGREE / 2 };

typedef struct {
    long double coefficient;
    int exponents[3];
} monomial;

typedef struct {
    int count;
    monomial terms[MAX_TERMS];
} polynomial;

/* A harmonic, or a derivative of one, is the product of these two. */
typedef struct {
    polynomial in_z, in_xy;
} product;

static product products[HARMONICS][KP_SH_VALUE + 1];
static once_flag products_built = ONCE_FLAG_INIT;

static long double factorial(int n)
{
    long double result = 1;
    for (int i = 2; i <= n; i++)
        result *= i;
    return result;
}

static long double choose(int n, int k)
{
    return factorial(n) / (factorial(k) * factorial(n - k));
}

static polynomial derivative(const polynomial *p, int axis)
{
    polynomial result = {0};
    for (int i = 0; i < p->count; i++) {
        monomial term = p->terms[i];
        if (term.exponents[axis] == 0)
            continue;
        term.coefficient *= term.exponents[axis]--;
        result.terms[result.count++] = term;
    }
    return result;
}

/* Derivative l + m of (z^2 - 1)^l / (2^l l!), scaled to make the harmonic's square integrate to 1.
 */
static polynomial polar_part(int l, int m)
{
    const long double pi = acosl(-1);
    const long double norm =
        sqrtl((m ? 2 : 1) * (2 * l + 1) / (4 * pi) * factorial(l - m) / factorial(l + m));
    polynomial result = {0};
    for (int k = 0; 2 * k <= l - m; k++) {
        const int power = l - m - 2 * k;
        const long double size =
            choose(l, k) * factorial(2 * (l - k)) / (factorial(power) * ldexpl(factorial(l), l));
        result.terms[result.count++] = (monomial){norm * (k % 2 ? -size : size), {0, 0, power}};
    }
    return result;
}

/* The real part of (x + iy)^|m| has the even powers of y, and the imaginary part the odd ones. */
static polynomial azimuthal_part(int m)
{
    const int order = abs(m);
    polynomial result = {0};
    for (int k = m < 0; k <= order; k += 2) {
        const long double size = choose(order, k);
        result.terms[result.count++] = (monomial){k / 2 % 2 ? -size : size, {order - k, k, 0}};
    }
    return result;
}

static void build_products(void)
{
    for (int l = 0; l < KP_SH_MAX_DEGREE; l++)
        for (int m = -l; m <= l; m++) {
            const polynomial in_z = polar_part(l, abs(m));
            const polynomial in_xy = azimuthal_part(m);
            product *parts = products[l * l + l + m];
            parts[KP_SH_VALUE] = (product){in_z, in_xy};
            parts[KP_SH_BY_X] = (product){in_z, derivative(&in_xy, 0)};
            parts[KP_SH_BY_Y] = (product){in_z, derivative(&in_xy, 1)};
            parts[KP_SH_BY_Z] = (product){derivative(&in_z, 2), in_xy};
        }
}

/* An intermediate result that underflows loses one subnormal step, and is then multiplied by
 * coefficients and by powers of the largest component. The least normal number covers those steps
 * and coefficients. Where those products could overflow, the value is left open. */
static double range_slack(double largest_power, kp_dtype dtype)
{
    const double least = dtype == KP_F64 ? DBL_MIN : (double)FLT_MIN;
    const double greatest = dtype == KP_F64 ? DBL_MAX : (double)FLT_MAX;
    return largest_power < greatest * 0x1p-16 ? least * largest_power : HUGE_VAL;
}

void kp_sh_locate(kp_sh_point *point, const double direction[3], kp_sh_phase phase, kp_dtype dtype)
{
    call_once(&products_built, build_products);
    point->phase = phase;
    double largest = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (fabs(direction[axis]) > largest)
            largest = fabs(direction[axis]);
        long double power = 1;
        for (int i = 0; i < KP_SH_MAX_DEGREE; i++) {
            point->powers[axis][i] = power;
            power *= (long double)direction[axis];
        }
    }
    double largest_power = 1;
    for (int i = 0; i < KP_SH_MAX_DEGREE; i++) {
        point->slack[i] = range_slack(largest_power, dtype);
        largest_power *= largest;
    }
}

typedef struct {
    long double value, magnitude;
} total;

static inline total evaluate(const polynomial *p, const kp_sh_point *point)
{
    total sum = {0, 0};
    for (int i = 0; i < p->count; i++) {
        const int *exponents = p->terms[i].exponents;
        const long double term = p->terms[i].coefficient * point->powers[0][exponents[0]] *
                                 point->powers[1][exponents[1]] * point->powers[2][exponents[2]];
        sum.value += term;
        sum.magnitude += fabsl(term);
    }
    return sum;
}

static bool vanishes(int l, int m, kp_sh_part part)
{
    const product *p = &products[l * l + l + m][part];
    return p->in_z.count == 0 || p->in_xy.count == 0;
}

kp_truth kp_sh_harmonic(const kp_sh_point *point, int l, int m, kp_sh_part part)
{
    if (vanishes(l, m, part))
        return kp_exact(0);
    const product *p = &products[l * l + l + m][part];
    const total in_z = evaluate(&p->in_z, point);
    const total in_xy = evaluate(&p->in_xy, point);
    const double value = (double)(in_z.value * in_xy.value);
    return kp_bounded(point->phase == KP_SH_CS && m % 2 ? -value : value,
                      (double)(in_z.magnitude * in_xy.magnitude),
                      point->slack[part == KP_SH_VALUE ? l : l - 1]);
}

kp_truth kp_sh_gradient(const kp_sh_point *point, int degree, const double *weights,
                        kp_sh_part axis)
{
    kp_sum sum = kp_sum_start();
    for (int l = 0; l < degree; l++)
        for (int m = -l; m <= l; m++) {
            if (vanishes(l, m, axis))
                continue;
            const kp_truth slope = kp_sh_harmonic(point, l, m, axis);
            const double weight = weights[l * l + l + m];
            /* The weight may come after an underflow, or before it. */
            const double slack = slope.slack * (1 + fabs(weight));
            kp_sum_add(&sum, kp_bounded(weight * slope.value, fabs(weight) * slope.scale, slack));
        }
    return kp_sum_total(&sum);
}

kp_truth kp_sh_dot(const double *a, const double *b, int count)
{
    kp_sum sum = kp_sum_start();
    for (int i = 0; i < count; i++)
        kp_sum_add(&sum, kp_rounded(a[i] * b[i]));
    return kp_sum_total(&sum);
}
