/* Asks a reference for its elements in steps, and measures it as it goes: a declared cost may be
 * absent or wrong. Steps grow until one takes about a second. */
#ifndef HARNESS_CHECK_PACE_H
#define HARNESS_CHECK_PACE_H

#include "harness/tensors/instance.h"

/* The most elements that are worth holding at once. */
enum { KP_EXPECTED_STEP = 1 << 20 };

typedef struct {
    const kp_instance *instance;
    size_t tensor;
    int64_t total;
    int64_t first, count; /* the step in hand */
    double seconds_each;  /* that an element takes; 0 until a step has been long enough to tell */
    double show_from;     /* when progress begins to be shown, on kp_now's clock */
    double step_start, last_seconds;
} kp_pace;

kp_pace kp_pace_start(const kp_instance *instance, size_t tensor, int64_t total);
/* Moves to the next step. False once all `total` elements have had one. */
bool kp_pace_next(kp_pace *pace);

#endif
