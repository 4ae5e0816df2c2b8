#include "harness/pick/knobs.h"

#include <math.h>
#include <string.h>

static const double MOST_LAG = 0.05;

/* How far behind the best a row's tuning found these knobs; infinite if it did not time them. */
static double lag_in(const cJSON *tuning, const cJSON *knobs)
{
    double best = HUGE_VAL;
    double own = HUGE_VAL;
    const cJSON *tried = NULL;
    cJSON_ArrayForEach (tried, tuning) {
        const double time = kp_json_number(tried, "median_us");
        if (!(time > 0))
            continue;
        best = fmin(best, time);
        if (cJSON_Compare(kp_json_get(tried, "knobs"), knobs, true))
            own = time;
    }
    return isinf(own) ? own : own / best - 1;
}

/* Over a variant's tuned rows at one point. */
typedef struct {
    double mean, least;
} lags;

static lags lags_at(const kp_point *point, const char *name, const cJSON *knobs)
{
    double sum = 0;
    double least = HUGE_VAL;
    size_t count = 0;
    for (size_t i = 0; point && i < point->count; i++) {
        const kp_measurement *entry = &point->measurements[i];
        const cJSON *tuning = kp_json_get(entry->row->json, "tuning");
        if (!tuning || strcmp(entry->name, name) != 0)
            continue;
        const double lag = lag_in(tuning, knobs);
        sum += lag;
        least = fmin(least, lag);
        count++;
    }
    return (lags){count ? sum / (double)count : 0, least};
}

const cJSON *kp_steadiest_knobs(const kp_measurement *winner, const kp_point *own,
                                const kp_point *const neighbours[2])
{
    const cJSON *steadiest = kp_json_get(winner->row->json, "knobs");
    const cJSON *tuning = kp_json_get(winner->row->json, "tuning");
    double least = HUGE_VAL;
    const cJSON *tried = NULL;
    cJSON_ArrayForEach (tried, tuning) {
        const cJSON *knobs = kp_json_get(tried, "knobs");
        const lags here = lags_at(own, winner->name, knobs);
        const double lag = here.mean + lags_at(neighbours[0], winner->name, knobs).mean +
                           lags_at(neighbours[1], winner->name, knobs).mean;
        if (here.least <= MOST_LAG && lag < least) {
            steadiest = knobs;
            least = lag;
        }
    }
    return steadiest;
}
