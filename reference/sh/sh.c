/* The references of the harmonics operations: where each element lies in its tensor. */
#include "kernproof/reference.h"
#include "reference/sh/harmonics.h"

enum { MAX_HARMONICS = KP_SH_MAX_DEGREE * KP_SH_MAX_DEGREE };
enum { FORWARD_VALUES = 1 };

/* `width` elements for each of n directions. */
typedef struct {
    const void *data;
    kp_dtype dtype;
    kp_sh_layout layout;
    int64_t n;
    int width;
} matrix;

static void read_row(const matrix *from, int64_t direction, int first, int count, double *row)
{
    for (int i = 0; i < count; i++) {
        const int64_t column = first + i;
        row[i] = kp_read(from->data, from->dtype,
                         from->layout == KP_SH_AOS ? direction * from->width + column
                                                   : column * from->n + direction);
    }
}

static void locate(kp_sh_point *point, const void *dirs, int64_t direction, kp_sh_phase phase,
                   kp_dtype dtype)
{
    double components[3];
    for (int axis = 0; axis < 3; axis++)
        components[axis] = kp_read(dirs, kp_compute_dtype(dtype), 3 * direction + axis);
    kp_sh_locate(point, components, phase, dtype);
}

static kp_truth forward(const kp_sh_forward_args *args, int tensor, int64_t index)
{
    const int harmonics = args->degree * args->degree;
    const int width = tensor == FORWARD_VALUES ? harmonics : 3 * harmonics;
    const bool aos = args->layout == KP_SH_AOS;
    const int column = (int)(aos ? index % width : index / args->n);
    const int k = column % harmonics;
    const int l = (int)sqrt(k);

    kp_sh_point point;
    locate(&point, args->dirs, aos ? index / width : index % args->n, args->phase, args->dtype);
    return kp_sh_harmonic(&point, l, k - l * l - l,
                          tensor == FORWARD_VALUES ? KP_SH_VALUE
                                                   : (kp_sh_part)(column / harmonics));
}

static double forward_cost(const kp_sh_forward_args *args, int tensor)
{
    (void)args;
    (void)tensor;
    return 100;
}

KP_REFERENCE(sh_forward, .k = KP_SH_K, .element = forward, .cost = forward_cost);

static kp_truth backward_stored(const kp_sh_backward_stored_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const int harmonics = args->degree * args->degree;
    const matrix jacobian = {args->jacobian, args->dtype, args->layout, args->n, 3 * harmonics};
    const matrix grad = {args->grad_values, args->dtype, args->layout, args->n, harmonics};
    double slopes[MAX_HARMONICS];
    double weights[MAX_HARMONICS];
    read_row(&jacobian, index / 3, (int)(index % 3) * harmonics, harmonics, slopes);
    read_row(&grad, index / 3, 0, harmonics, weights);
    return kp_sh_dot(slopes, weights, harmonics);
}

static double backward_stored_cost(const kp_sh_backward_stored_args *args, int tensor)
{
    (void)tensor;
    return 50 + 10 * args->degree * args->degree;
}

/* K: a term is rounded as a product and at each of the 6 levels of a tree over 64 terms, and once
 * more in an f64 reference. A serial sum has its drift besides. */
KP_REFERENCE(sh_backward_stored, .k = 8, .element = backward_stored, .cost = backward_stored_cost);

static kp_truth backward(const kp_sh_backward_args *args, int tensor, int64_t index)
{
    (void)tensor;
    const int harmonics = args->degree * args->degree;
    const matrix grad = {args->grad_values, args->dtype, args->layout, args->n, harmonics};
    double weights[MAX_HARMONICS];
    read_row(&grad, index / 3, 0, harmonics, weights);

    kp_sh_point point;
    locate(&point, args->dirs, index / 3, args->phase, args->dtype);
    return kp_sh_gradient(&point, args->degree, weights, (kp_sh_part)(index % 3));
}

static double backward_cost(const kp_sh_backward_args *args, int tensor)
{
    (void)tensor;
    return 100 + 30 * args->degree * args->degree;
}

/* K: a derivative has one degree fewer than its harmonic, which pays for the product with its
 * weight. The sum has its drift besides. */
KP_REFERENCE(sh_backward, .k = KP_SH_K, .element = backward, .cost = backward_cost);
