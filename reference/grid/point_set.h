/* Which points of the unbounded lattice a task touches, and where they are stored. */
#ifndef REFERENCE_GRID_POINT_SET_H
#define REFERENCE_GRID_POINT_SET_H

#include "kernels/grid/grid.h"

typedef struct {
    const kp_grid_frame *frame;
    const kp_grid_task *task;
    int64_t first[3], last[3]; /* a box that holds the set */
    int64_t first_stored[3];   /* the local index of `first` */
    int64_t low[3], high[3];   /* the window */
    bool stepped;              /* the orthorhombic rule applies */
    int64_t corner[3];         /* C */
    double rounded_radius;
    double centre[3];   /* P, as fp64 gives it */
    double in_steps[3]; /* G */
    double position;    /* the size of the coordinates that are rounded on the way to r - P */
} kp_point_set;

typedef enum {
    KP_POINT_OUTSIDE,
    KP_POINT_INSIDE,
    KP_POINT_ON_EDGE, /* on the sphere to within rounding */
} kp_point_place;

kp_point_set kp_point_set_of(const kp_grid_frame *frame, const kp_grid_task *task);

/* For q in the box. The window is a separate matter. */
kp_point_place kp_point_set_place(const kp_point_set *set, const int64_t q[3]);

/* Along axis e: the local index of q, or -1 if the window drops it. */
int64_t kp_point_set_stored(const kp_point_set *set, int e, int64_t q);

/* Along axis e: the first q of the box that is kept at local index j. It is past `last` if there is
 * none, and the others follow a period apart. */
static inline int64_t kp_point_set_first_image(const kp_point_set *set, int e, int64_t j)
{
    if (j < set->low[e] || j > set->high[e] || j >= set->frame->period[e])
        return set->last[e] + 1;
    const int64_t ahead = j - set->first_stored[e];
    return set->first[e] + (ahead < 0 ? ahead + set->frame->period[e] : ahead);
}

/* Component c of r(q) - A. */
static inline long double kp_point_from_a(const kp_point_set *set, const int64_t q[3], int c)
{
    long double from_a = -(long double)set->task->ra[c];
    for (int e = 0; e < 3; e++)
        from_a += (long double)q[e] * (long double)set->frame->dh[e][c];
    return from_a;
}

#endif
