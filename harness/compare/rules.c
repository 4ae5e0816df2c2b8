#include "harness/compare/rules.h"

#include "harness/support/memory.h"
#include "harness/support/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The same launch moves by most of a microsecond from one process to the next. */
static const kp_threshold ON_ONE_CARD = {3, 1};
static const kp_threshold ACROSS_CARDS = {10, 1.5};
/* Release 0.1.0 stored each round's plain median: on such a timer, a multiple of half a tick. */
static const double COARSE_TICK_US = 1.024;
/* Five normal draws lie about half a deviation apart, and the difference of two such minima has a
 * deviation of one: three spacings from each side make nearly three deviations. */
static const double SPACINGS_OF_DOUBT = 3;
/* Noise excuses a bounded gap only. In percent: how far apart a kernel's two speeds may lie, and
 * how far past the quicker side's slow rounds scatter may carry the other's fastest. */
static const double WIDEST_TWO_SPEEDS = 15;
static const double WELL_PAST = 10;
/* The error of fewer elements than this is mostly the luck of their rounding. */
static const double MANY_ELEMENTS = 256;

const char *kp_outcome_name(kp_outcome outcome)
{
    static const char *const names[KP_OUTCOME_COUNT] = {
        "broken", "less accurate", "slower", "costlier", "missing", "still failing", "too noisy",
        "fixed",  "more accurate", "faster", "cheaper",  "new",     "unchanged"};
    return names[outcome];
}

bool kp_outcome_is_regression(kp_outcome outcome)
{
    return outcome <= KP_MISSING;
}

kp_threshold kp_threshold_for(double percent, bool same_card)
{
    kp_threshold threshold = same_card ? ON_ONE_CARD : ACROSS_CARDS;
    if (percent >= 0)
        threshold.percent = percent;
    return threshold;
}

static double tick_of(const double *times, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fabs(remainder(times[i], COARSE_TICK_US / 2)) > 0.002)
            return 0;
    return COARSE_TICK_US;
}

kp_rounds kp_rounds_of(const kp_row *row)
{
    if (!row || !row->timed || row->impossible)
        return (kp_rounds){(double)NAN, (double)NAN, (double)NAN, (double)NAN, (double)NAN};
    const cJSON *rounds = kp_json_get(kp_json_get(row->json, "time"), "rounds_us");
    double *times = kp_alloc((size_t)cJSON_GetArraySize(rounds), sizeof *times);
    size_t count = 0;
    const cJSON *round = NULL;
    cJSON_ArrayForEach (round, rounds)
        if (cJSON_IsNumber(round) && isfinite(round->valuedouble) && round->valuedouble > 0)
            times[count++] = round->valuedouble;
    if (count == 0)
        times[count++] = row->median_us;
    kp_sort(times, count);
    kp_rounds result = {.fastest = times[0],
                        .median = times[(count - 1) / 2],
                        .slow = times[count > 2 ? count - 2 : count - 1],
                        .tick = tick_of(times, count)};
    for (size_t i = 0; i + 1 < count; i++)
        times[i] = times[i + 1] - times[i];
    if (count > 1)
        result.spacing = kp_estimate_median(times, count - 1).median;
    free(times);
    return result;
}

static bool exceeds(double after, double before, kp_threshold threshold)
{
    return after - before > before * threshold.percent / 100 &&
           after - before >= threshold.microseconds;
}

static kp_threshold with_percent(kp_threshold threshold, double percent)
{
    return (kp_threshold){percent, threshold.microseconds};
}

static kp_threshold beyond_ticks(kp_threshold threshold, kp_rounds before, kp_rounds after)
{
    return (kp_threshold){threshold.percent,
                          threshold.microseconds + fmax(before.tick, after.tick)};
}

bool kp_is_mostly_slower(kp_rounds before, kp_rounds after, kp_threshold threshold)
{
    threshold = beyond_ticks(threshold, before, after);
    return exceeds(after.median, before.slow,
                   with_percent(threshold, WIDEST_TWO_SPEEDS + threshold.percent));
}

bool kp_looks_slower(kp_rounds before, kp_rounds after, kp_threshold threshold)
{
    return exceeds(after.fastest, before.fastest, beyond_ticks(threshold, before, after)) ||
           kp_is_mostly_slower(before, after, threshold);
}

/* Memory placement gives some kernels two speeds. If `quick` shows both and `other` is no worse
 * than its slow one, `other` may merely never have drawn the fast placement. */
static bool is_its_slow_speed(kp_rounds quick, kp_rounds other, kp_threshold threshold)
{
    return exceeds(quick.slow, quick.fastest, with_percent(threshold, threshold.percent / 2)) &&
           !exceeds(other.slow, quick.slow, threshold) &&
           !exceeds(other.fastest, quick.fastest, with_percent(threshold, WIDEST_TWO_SPEEDS));
}

/* Slow rounds that neither a second speed nor their own side's scatter explains were disturbed. */
static bool is_well_past(kp_rounds quick, kp_rounds other, kp_threshold threshold)
{
    const double explained =
        quick.fastest * (1 + WIDEST_TWO_SPEEDS / 100) + SPACINGS_OF_DOUBT * quick.spacing;
    return exceeds(other.fastest, fmin(quick.slow, explained), with_percent(threshold, WELL_PAST));
}

kp_outcome kp_judge_time(kp_rounds before, kp_rounds after, kp_threshold threshold)
{
    if (kp_is_mostly_slower(before, after, threshold))
        return KP_SLOWER;
    threshold = beyond_ticks(threshold, before, after);
    const bool slowed = after.fastest > before.fastest;
    const kp_rounds quick = slowed ? before : after;
    const kp_rounds other = slowed ? after : before;
    const double doubt = SPACINGS_OF_DOUBT * (before.spacing + after.spacing);
    if (!exceeds(other.fastest, quick.fastest, threshold))
        return exceeds(before.fastest + doubt, before.fastest, threshold) ? KP_NOISY : KP_UNCHANGED;
    const bool scattered =
        other.fastest - quick.fastest <= doubt && !is_well_past(quick, other, threshold);
    if (scattered || is_its_slow_speed(quick, other, threshold))
        return KP_NOISY;
    return slowed ? KP_SLOWER : KP_FASTER;
}

static bool grew(const cJSON *before, const cJSON *after, const char *key, double factor,
                 double step)
{
    const double from = kp_json_number(before, key);
    const double to = kp_json_number(after, key);
    return to > factor * from && to - from > step;
}

const char *kp_grown_error(const kp_row *before, const kp_row *after, bool same_seed,
                           bool same_bounds)
{
    const cJSON *from = kp_json_get(before->json, "error");
    const cJSON *to = kp_json_get(after->json, "error");
    if (fmin(kp_json_number(from, "compared"), kp_json_number(to, "compared")) < MANY_ELEMENTS)
        return same_seed && same_bounds && grew(from, to, "worst", 4, 0.5) ? "worst" : NULL;

    const bool repeatable = same_seed && kp_json_flag(before->json, "deterministic") &&
                            kp_json_flag(after->json, "deterministic");
    const double factor = repeatable ? 2 : 4;
    const bool wide = strcmp(kp_json_text(after->params, "dtype", ""), "f64") == 0;
    const double rounding = wide ? 0x1p-53 : 0x1p-24;
    if (grew(from, to, "rel_l2", factor, rounding))
        return "rel_l2";
    if (grew(from, to, "total_rel_l2", factor, rounding))
        return "total_rel_l2";
    return same_bounds && grew(from, to, "worst", factor, 0.25) ? "worst" : NULL;
}

static int wrongness(kp_verdict verdict)
{
    if (kp_verdict_is_bad(verdict))
        return 3;
    return verdict == KP_KNOWN_DEFECT ? 2 : verdict == KP_APPROXIMATE;
}

kp_outcome kp_judge_verdict(const kp_row *before, const kp_row *after)
{
    if (!after)
        return KP_MISSING;
    if (!before || (before->verdict == KP_SKIP && after->verdict != KP_SKIP))
        return kp_verdict_is_bad(after->verdict) ? KP_BROKEN : KP_ADDED;
    if (after->verdict == KP_SKIP && before->verdict != KP_SKIP)
        return KP_MISSING;
    if (wrongness(after->verdict) != wrongness(before->verdict))
        return wrongness(after->verdict) > wrongness(before->verdict) ? KP_BROKEN : KP_FIXED;
    return kp_verdict_is_bad(after->verdict) ? KP_STILL_FAILING : KP_UNCHANGED;
}
