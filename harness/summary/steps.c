#include "harness/summary/steps.h"

#include "harness/support/memory.h"
#include "harness/support/statistics.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { LASTING_RUNS = 3, LEVEL_RUNS = 15, NOISE_MULTIPLE = 4 };

/* The median change from one run to the next, as a logarithm. It is near the standard deviation of
 * one run, and a few steps or spikes do not move it. */
static double noise_of(const double *values, size_t count)
{
    double *changes = kp_alloc(count, sizeof *changes);
    for (size_t i = 1; i < count; i++)
        changes[i - 1] = fabs(log(values[i] / values[i - 1]));
    const double noise = kp_estimate_median(changes, count - 1).median;
    free(changes);
    return noise;
}

/* The median of the last runs before `end`. */
static double level_of(const double *values, size_t first, size_t end)
{
    const size_t count = end - first < LEVEL_RUNS ? end - first : LEVEL_RUNS;
    return kp_estimate_median(values + end - count, count).median;
}

static bool exceeds(double high, double low, kp_step_rule rule)
{
    return high > low * rule.factor && high > low + rule.amount;
}

static bool steps_at(const double *values, size_t first, size_t at, size_t count, kp_step_rule rule)
{
    /* Two runs cannot outvote an outlier among them, so a step must clear both. */
    const bool young = at - first == 2;
    const double level = level_of(values, first, at);
    const double top = young ? fmax(values[first], values[first + 1]) : level;
    const double bottom = young ? fmin(values[first], values[first + 1]) : level;
    bool up = true;
    bool down = true;
    for (size_t i = at; i < count && i < at + LASTING_RUNS; i++) {
        up = up && exceeds(values[i], top, rule);
        down = down && exceeds(bottom, values[i], rule);
    }
    return up || down;
}

size_t kp_find_steps(const double *values, size_t count, kp_step_rule rule, kp_step *steps)
{
    if (count < 4)
        return 0;
    rule.factor = fmax(rule.factor, exp(NOISE_MULTIPLE * noise_of(values, count)));
    size_t found = 0;
    for (size_t first = 0, at = 2; at + 1 < count; at++)
        if (at >= first + 2 && steps_at(values, first, at, count, rule)) {
            steps[found++] = (kp_step){.at = at, .before = level_of(values, first, at)};
            first = at;
        }
    for (size_t i = 0; i < found; i++) {
        const size_t runs = (i + 1 < found ? steps[i + 1].at : count) - steps[i].at;
        steps[i].after =
            level_of(values, steps[i].at, steps[i].at + (runs < LEVEL_RUNS ? runs : LEVEL_RUNS));
    }
    return found;
}
