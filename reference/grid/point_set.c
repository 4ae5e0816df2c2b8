#include "reference/grid/point_set.h"

#include <math.h>

/* How far from the sphere, relative to the numbers involved, a point is still on it. */
static const double EDGE = 32 * 0x1p-53;

static int64_t modulo(int64_t value, int64_t period)
{
    return (value % period + period) % period;
}

static int64_t reach(const kp_point_set *set, int e, double left)
{
    return (int64_t)floor(1e-8 + sqrt(fmax(0, left)) * set->frame->dh_inv[e][e]);
}

static void find_centre(kp_point_set *set)
{
    const kp_grid_task *task = set->task;
    const double t = task->zetb / (task->zeta + task->zetb);
    for (int c = 0; c < 3; c++) {
        set->centre[c] = task->ra[c] + t * task->rab[c];
        for (int e = 0; e < 3; e++)
            set->in_steps[e] += set->frame->dh_inv[c][e] * set->centre[c];
    }
    for (int c = 0; c < 3; c++) {
        double size = fabs(task->rab[c]) + task->radius;
        for (int e = 0; e < 3; e++)
            size += (fabs(set->in_steps[e]) + 1) * fabs(set->frame->dh[e][c]);
        set->position = fmax(set->position, size);
    }
}

static void find_box(kp_point_set *set, int e)
{
    set->corner[e] = (int64_t)floor(set->in_steps[e]);
    if (set->stepped) {
        const int64_t most = reach(set, e, set->rounded_radius * set->rounded_radius);
        set->first[e] = set->corner[e] - most;
        set->last[e] = set->corner[e] + most + 1;
        return;
    }
    double half = 0;
    for (int c = 0; c < 3; c++)
        half += set->task->radius * fabs(set->frame->dh_inv[c][e]);
    set->first[e] = (int64_t)floor(set->in_steps[e] - half);
    set->last[e] = (int64_t)ceil(set->in_steps[e] + half);
}

kp_point_set kp_point_set_of(const kp_grid_frame *frame, const kp_grid_task *task)
{
    const int mask = (int)task->border_mask;
    kp_point_set set = {.frame = frame, .task = task, .stepped = frame->orthorhombic && !mask};
    double shortest = HUGE_VAL;
    double longest = 0;
    for (int e = 0; e < 3; e++) {
        shortest = fmin(shortest, frame->dh[e][e]);
        for (int c = 0; c < 3; c++)
            longest = fmax(longest, fabs(frame->dh[e][c]));
    }
    if (set.stepped)
        set.rounded_radius = shortest * fmax(1, ceil(task->radius / shortest));
    find_centre(&set);
    for (int e = 0; e < 3; e++) {
        find_box(&set, e);
        if (2 * task->radius < longest)
            set.last[e] = set.first[e] - 1;
        set.first_stored[e] = modulo(set.first[e] - frame->shift[e], frame->period[e]);
        set.low[e] = mask & 1 << 2 * e ? frame->border[e] : 0;
        set.high[e] = frame->points[e] - 1 - (mask & 1 << (2 * e + 1) ? frame->border[e] : 0);
    }
    return set;
}

static kp_point_place place_by_steps(const kp_point_set *set, const int64_t q[3])
{
    double left = set->rounded_radius * set->rounded_radius;
    for (int e = 2; e >= 0; e--) {
        const int64_t offset = q[e] - set->corner[e];
        const int64_t folded = offset <= 0 ? -offset : offset - 1;
        if (folded > reach(set, e, left))
            return KP_POINT_OUTSIDE;
        const double length = (double)folded * set->frame->dh[e][e];
        left -= length * length;
    }
    return KP_POINT_INSIDE;
}

kp_point_place kp_point_set_place(const kp_point_set *set, const int64_t q[3])
{
    if (set->stepped)
        return place_by_steps(set, q);
    const kp_grid_task *task = set->task;
    const double t = task->zetb / (task->zeta + task->zetb);
    double distance2 = 0;
    for (int c = 0; c < 3; c++) {
        const double d = (double)kp_point_from_a(set, q, c) - t * task->rab[c];
        distance2 += d * d;
    }
    const double beyond = distance2 - task->radius * task->radius;
    if (fabs(beyond) <= EDGE * task->radius * set->position)
        return KP_POINT_ON_EDGE;
    return beyond < 0 ? KP_POINT_INSIDE : KP_POINT_OUTSIDE;
}

int64_t kp_point_set_stored(const kp_point_set *set, int e, int64_t q)
{
    const int64_t j = modulo(q - set->frame->shift[e], set->frame->period[e]);
    return j >= set->low[e] && j <= set->high[e] ? j : -1;
}
