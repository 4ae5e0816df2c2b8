#include "harness/check/pace.h"

#include "harness/support/clock.h"
#include "harness/support/progress.h"

#include <stdlib.h>

enum { FIRST_STEP = 16, FIRST_BATCH = 64, LEAST_GROWTH = 4, MOST_GROWTH = 32 };
static const double STEP_SECONDS = 1;
static const double SILENT_SECONDS = 2;

kp_pace kp_pace_start(const kp_instance *instance, size_t tensor, int64_t total)
{
    return (kp_pace){.instance = instance,
                     .tensor = tensor,
                     .total = total,
                     .show_from = kp_now() + SILENT_SECONDS};
}

/* A call for many elements at once may have a fixed cost, such as a scatter's pass over its points.
 * Such steps never shrink, and they grow until their time does. */
static double next_count(kp_pace *pace, bool batched)
{
    const double seconds = kp_now() - pace->step_start;
    const double count = (double)pace->count;
    const double growth = STEP_SECONDS / seconds;
    const bool mostly_fixed = batched && pace->seconds_each == 0 &&
                              (pace->first == 0 || seconds < 2 * pace->last_seconds);
    pace->last_seconds = seconds;
    if (growth > LEAST_GROWTH || mostly_fixed) {
        pace->seconds_each = 0;
        return count * fmin(fmax(growth, LEAST_GROWTH), MOST_GROWTH);
    }
    pace->seconds_each = seconds / count;
    return batched ? count * fmax(growth, 1) : fmax(count * growth, FIRST_STEP);
}

bool kp_pace_next(kp_pace *pace)
{
    const kp_op *op = pace->instance->op;
    const bool batched = op->reference.elements != NULL;
    double count = pace->count ? next_count(pace, batched) : batched ? FIRST_BATCH : FIRST_STEP;
    pace->first += pace->count;
    count = fmin(count, (double)(pace->total - pace->first));
    pace->count = (int64_t)(batched ? fmin(count, KP_EXPECTED_STEP) : count);
    if (pace->count == 0) {
        kp_progress_clear();
        return false;
    }
    if (kp_now() >= pace->show_from) {
        char *label = kp_format("elements of %s, by the reference of %s",
                                op->tensors[pace->tensor].name, op->about.name);
        kp_progress((size_t)pace->first, (size_t)pace->total, label);
        free(label);
    }
    pace->step_start = kp_now();
    return true;
}
