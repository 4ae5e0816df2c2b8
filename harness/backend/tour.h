/* The orders in which a back end on the CPU visits blocks, warps and lanes. */
#ifndef HARNESS_BACKEND_TOUR_H
#define HARNESS_BACKEND_TOUR_H

#include "harness/backend/backend.h"
#include "harness/support/integers.h"
#include "kernproof/random.h"

typedef struct {
    kp_order order;
    uint64_t seed;
    int64_t draws;
} kp_schedule;

/* Visits 0 to count - 1 as (start + i * stride) mod count. */
typedef struct {
    uint64_t count, next, stride;
} kp_tour;

static inline kp_tour kp_tour_start(kp_schedule *schedule, uint64_t count)
{
    if (schedule->order == KP_FORWARD)
        return (kp_tour){count, 0, 1};
    if (schedule->order == KP_REVERSE)
        return (kp_tour){count, count - 1, count - 1};
    kp_tour shuffled = {count, kp_random_bits(schedule->seed, schedule->draws++) % count, 0};
    shuffled.stride = kp_random_bits(schedule->seed, schedule->draws++) % count;
    while (kp_common_divisor(shuffled.stride, count) != 1)
        shuffled.stride++;
    return shuffled;
}

static inline uint64_t kp_tour_next(kp_tour *tour)
{
    const uint64_t stop = tour->next;
    tour->next += tour->stride;
    if (tour->next >= tour->count)
        tour->next -= tour->count;
    return stop;
}

#endif
