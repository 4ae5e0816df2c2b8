/* Where a task lies on the grid: the box of points that holds its set. For `prepare` and for the
 * variants; the references work this out for themselves. */
#ifndef KERNELS_GRID_BOX_H
#define KERNELS_GRID_BOX_H

#include "kernels/grid/sizes.h"

#include <math.h>

/* What the orthorhombic rule adds to a reach, in grid steps, before it rounds down. */
#define KP_GRID_ALLOWANCE 1e-8

/* Offsets count from C, the grid point at or below the centre. */
typedef struct {
    double fraction;      /* the centre's own offset */
    int32_t first, count; /* the box's offsets */
    int32_t stored;       /* the local index of `first`, from 0 to the period - 1 */
    int32_t low, high;    /* the window of local indices that are kept */
    int32_t spare;        /* in place of padding, which nvcc would load without ever storing it */
} kp_grid_span;

typedef struct {
    kp_grid_span along[3];
    double exponent; /* p */
    double radius2;
    bool stepped; /* the orthorhombic rule applies */
} kp_grid_box;

/* sum + a * b with both roundings: a fused one could move a centre across a grid plane. */
KP_GRID_FUNCTION double kp_grid_unfused(double sum, double a, double b)
{
#ifdef __CUDA_ARCH__
    return __dadd_rn(sum, __dmul_rn(a, b));
#else
    return sum + a * b;
#endif
}

KP_GRID_FUNCTION void kp_grid_centre(const kp_grid_task *task, double centre[3])
{
    for (int c = 0; c < 3; c++)
        centre[c] =
            kp_grid_unfused(task->ra[c], task->zetb / (task->zeta + task->zetb), task->rab[c]);
}

/* A Cartesian vector's component along grid axis e, in steps. */
KP_GRID_FUNCTION double kp_grid_steps(const kp_grid_frame *frame, const double vector[3], int e)
{
    double steps = 0;
    for (int c = 0; c < 3; c++)
        steps = kp_grid_unfused(steps, frame->dh_inv[c][e], vector[c]);
    return steps;
}

/* How many steps along grid axis e a ball of radius 1 reaches. */
KP_GRID_FUNCTION double kp_grid_density(const kp_grid_frame *frame, int e)
{
    double square = 0;
    for (int c = 0; c < 3; c++)
        square += frame->dh_inv[c][e] * frame->dh_inv[c][e];
    return sqrt(square);
}

/* Both faces of the cell that holds the centre are at distance 0. */
KP_GRID_FUNCTION int kp_grid_fold(int offset)
{
    return offset > 0 ? offset - 1 : -offset;
}

/* The orthorhombic rule's reach along axis e, given what is left of the squared radius. */
KP_GRID_FUNCTION int kp_grid_reach(const kp_grid_frame *frame, int e, double left)
{
    return (int)kp_grid_unfused(KP_GRID_ALLOWANCE, sqrt(fmax(0.0, left)), frame->dh_inv[e][e]);
}

KP_GRID_FUNCTION bool kp_grid_is_empty(const kp_grid_frame *frame, const kp_grid_task *task)
{
    double longest = 0;
    for (int e = 0; e < 3; e++)
        for (int c = 0; c < 3; c++)
            longest = fmax(longest, fabs(frame->dh[e][c]));
    return 2 * task->radius < longest;
}

/* The centre's offset from C. Taken from the Cartesian remainder, and twice, so that it does not
 * depend on how exact dh_inv is. */
KP_GRID_FUNCTION void kp_grid_find_fractions(const kp_grid_frame *frame, const double centre[3],
                                             const double corner[3], kp_grid_box *box)
{
    double rest[3] = {centre[0], centre[1], centre[2]};
    double moved[3] = {corner[0], corner[1], corner[2]};
    for (int pass = 0; pass < 2; pass++) {
        for (int e = 0; e < 3; e++)
            for (int c = 0; c < 3; c++)
                rest[c] -= moved[e] * frame->dh[e][c];
        for (int e = 0; e < 3; e++) {
            moved[e] = kp_grid_steps(frame, rest, e);
            box->along[e].fraction = moved[e] + (pass ? box->along[e].fraction : 0);
        }
    }
}

KP_GRID_FUNCTION void kp_grid_find_extent(const kp_grid_frame *frame, int e, kp_grid_box *box)
{
    kp_grid_span *span = &box->along[e];
    if (box->stepped) {
        span->first = -kp_grid_reach(frame, e, box->radius2);
        span->count = 2 - 2 * span->first;
        return;
    }
    /* A little wide, as dh_inv is only nearly the inverse. */
    const double reach = sqrt(box->radius2) * kp_grid_density(frame, e) + 1e-5;
    span->first = (int32_t)ceil(span->fraction - reach);
    span->count = (int32_t)floor(span->fraction + reach) - span->first + 1;
}

/* The task must be valid. An empty set has counts of 0. */
KP_GRID_FUNCTION kp_grid_box kp_grid_box_of(const kp_grid_frame *frame, const kp_grid_task *task)
{
    const int mask = (int)task->border_mask;
    kp_grid_box box;
    box.exponent = task->zeta + task->zetb;
    box.stepped = frame->orthorhombic && mask == 0;
    box.radius2 = fmin(task->radius * task->radius, KP_GRID_NEGLIGIBLE / box.exponent);
    if (box.stepped) {
        const double least = fmin(frame->dh[0][0], fmin(frame->dh[1][1], frame->dh[2][2]));
        const double rounded = least * fmax(1.0, ceil(task->radius / least));
        box.radius2 = rounded * rounded;
    }

    double centre[3];
    double corner[3];
    kp_grid_centre(task, centre);
    for (int e = 0; e < 3; e++)
        corner[e] = floor(kp_grid_steps(frame, centre, e));
    kp_grid_find_fractions(frame, centre, corner, &box);

    const bool empty = kp_grid_is_empty(frame, task);
    for (int e = 0; e < 3; e++) {
        kp_grid_span *span = &box.along[e];
        const int32_t period = frame->period[e];
        kp_grid_find_extent(frame, e, &box);
        span->count = empty ? 0 : span->count;
        span->stored = ((int32_t)corner[e] + span->first - frame->shift[e]) % period;
        span->stored += span->stored < 0 ? period : 0;
        span->spare = 0;
        span->low = mask >> 2 * e & 1 ? frame->border[e] : 0;
        span->high = frame->points[e] - 1 - (mask >> 2 * e & 2 ? frame->border[e] : 0);
        span->high = span->high < period ? span->high : period - 1;
    }
    return box;
}

#endif
