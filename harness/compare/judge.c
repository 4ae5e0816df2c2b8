#include "harness/compare/judge.h"

#include "harness/costs/counts.h"
#include "harness/costs/growth.h"
#include "harness/results/environment.h"
#include "harness/results/impossible.h"
#include "harness/results/keys.h"
#include "harness/results/precision.h"
#include "harness/support/memory.h"
#include "harness/support/utf8.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_detail(kp_change *change, char *text)
{
    char *printable = kp_printable_copy(text);
    kp_append(&change->detail, "%s%s", *change->detail ? "; " : "", printable);
    free(printable);
    free(text);
}

static void describe_verdicts(kp_change *change)
{
    if (!change->after)
        return;
    char *text = NULL;
    if (change->before && change->before->verdict != change->after->verdict)
        kp_append(&text, "was %s, now ", kp_verdict_name(change->before->verdict));
    kp_append(&text, "%s%s%s", kp_verdict_name(change->after->verdict),
              *change->after->reason ? ": " : "", change->after->reason);
    add_detail(change, text);
}

/* Errors over different bounds cannot be compared: the declarations are. */
static kp_outcome judge_precision(kp_change *change)
{
    const kp_brief before = kp_precision_text(change->before);
    const kp_brief after = kp_precision_text(change->after);
    if (strcmp(before.text, after.text) == 0)
        return KP_UNCHANGED;
    add_detail(change,
               kp_format("it declared %s%s, and now %s", *before.text ? "that it " : "nothing",
                         before.text, *after.text ? after.text : "nothing"));
    return kp_declares_lower(change->after, change->before) ? KP_LESS_ACCURATE : KP_MORE_ACCURATE;
}

static kp_outcome judge_error(kp_change *change, const kp_comparison *comparison)
{
    const cJSON *from = comparison->before->environment;
    const cJSON *to = comparison->after->environment;
    const bool same_seed = kp_same_member(from, to, "seed");
    /* Another version may have sharper bounds, which raise `worst` for the same error. */
    const bool same_bounds = kp_same_member(from, to, "kernproof");
    const kp_outcome declared = judge_precision(change);
    if (declared != KP_UNCHANGED)
        return declared;
    const char *grown = kp_grown_error(change->before, change->after, same_seed, same_bounds);
    const char *key =
        grown ? grown : kp_grown_error(change->after, change->before, same_seed, same_bounds);
    /* A known defect's error is that of wrong values, and means nothing. */
    if (!key || change->after->verdict == KP_KNOWN_DEFECT)
        return KP_UNCHANGED;
    add_detail(change, kp_format("error %s was %.3g, now %.3g", key,
                                 kp_json_number(kp_json_get(change->before->json, "error"), key),
                                 kp_json_number(kp_json_get(change->after->json, "error"), key)));
    return grown ? KP_LESS_ACCURATE : KP_MORE_ACCURATE;
}

static void set_times(kp_change *change, double before_us, double after_us)
{
    change->before_us = before_us;
    change->after_us = after_us;
    change->percent = 100 * (after_us / before_us - 1);
}

static kp_outcome judge_lost_time(kp_change *change, const kp_gate *gate)
{
    if (change->after->impossible)
        add_detail(change, kp_format("%s", KP_IMPOSSIBLE_TIME));
    else if (gate->may_lack_times || kp_verdict_is_bad(change->after->verdict))
        return KP_UNCHANGED;
    else
        add_detail(change, kp_format("it was timed, and now has no time"));
    return KP_MISSING;
}

static kp_outcome judge_time(kp_change *change, kp_threshold threshold, const kp_gate *gate)
{
    const kp_rounds before = kp_rounds_of(change->before);
    const kp_rounds after = kp_rounds_of(change->after);
    if (isnan(before.fastest))
        return KP_UNCHANGED;
    if (isnan(after.fastest))
        return judge_lost_time(change, gate);
    const kp_outcome outcome = kp_judge_time(before, after, threshold);
    if (outcome == KP_NOISY)
        add_detail(change, kp_format("rounds took %.1f to %.1f us, now %.1f to %.1f us",
                                     before.fastest, before.slow, after.fastest, after.slow));
    if (kp_is_mostly_slower(before, after, threshold) &&
        after.fastest < before.fastest * (1 + threshold.percent / 100)) {
        set_times(change, before.median, after.median);
        add_detail(change, kp_format("by its median round; its fastest took %.1f us, now %.1f us",
                                     before.fastest, after.fastest));
    }
    const int64_t throttled =
        kp_json_integer(kp_json_get(change->after->json, "time"), "throttled", 0);
    if (outcome <= KP_NOISY && throttled > 0)
        add_detail(change, kp_format("throttled samples: %lld", (long long)throttled));
    change->suspect = kp_looks_slower(before, after, threshold);
    return outcome;
}

static kp_outcome judge_costs(kp_change *change)
{
    const cJSON *before = kp_json_get(change->before->json, "costs");
    const cJSON *after = kp_json_get(change->after->json, "costs");
    if (!before || kp_verdict_is_bad(change->after->verdict))
        return KP_UNCHANGED;
    char *grown = after ? kp_grown_costs(before, after) : NULL;
    if (grown) {
        add_detail(change, grown);
        char *saved = kp_fallen_costs(before, after);
        if (saved)
            add_detail(change, kp_format("but cheaper in %s", saved));
        free(saved);
        return KP_COSTLIER;
    }
    if (!after || (kp_json_get(before, "registers") && !kp_json_get(after, "registers") &&
                   kp_count_of(after, KP_INSTRUCTIONS) > 0)) {
        add_detail(change, kp_format("it had costs, and now has %s",
                                     after ? "no figures from ptxas" : "none"));
        return KP_MISSING;
    }
    char *fallen = kp_fallen_costs(before, after);
    if (!fallen)
        return KP_UNCHANGED;
    add_detail(change, fallen);
    return KP_CHEAPER;
}

/* A row has a time or costs, or neither. */
static kp_outcome judge_speed(kp_change *change, const kp_comparison *comparison,
                              const kp_gate *gate)
{
    return comparison->informative || change->before->timed
               ? judge_time(change, comparison->threshold, gate)
               : judge_costs(change);
}

bool kp_glob_matches_row(const char *glob, const char *name)
{
    return fnmatch(glob, name, FNM_LEADING_DIR) == 0;
}

static bool excused(const kp_change *change, const kp_gate *gate)
{
    if (change->outcome == KP_MISSING && gate->allow_missing)
        return true;
    for (size_t i = 0; change->outcome != KP_BROKEN && i < gate->accept.count; i++)
        if (kp_glob_matches_row(gate->accept.items[i], change->name))
            return true;
    return false;
}

void kp_add_change(kp_comparison *comparison, const kp_row *before, const kp_row *after,
                   const kp_row *row, const kp_gate *gate)
{
    kp_change *change = &comparison->changes[comparison->count++];
    *change = (kp_change){.before = before,
                          .after = after,
                          .row = row,
                          .name = kp_row_name(row),
                          .outcome = kp_judge_verdict(before, after),
                          .detail = kp_alloc(1, 1)};
    set_times(change, kp_rounds_of(before).fastest, kp_rounds_of(after).fastest);
    if (before && after && change->outcome == KP_UNCHANGED) {
        const kp_outcome accuracy = judge_error(change, comparison);
        const kp_outcome speed = judge_speed(change, comparison, gate);
        change->outcome = accuracy < speed ? accuracy : speed;
        change->suspect |= accuracy == KP_LESS_ACCURATE;
    } else {
        describe_verdicts(change);
        const kp_outcome speed = before && after && change->outcome == KP_FIXED
                                     ? judge_speed(change, comparison, gate)
                                     : KP_UNCHANGED;
        if (kp_outcome_is_regression(speed))
            change->outcome = speed;
        /* A failure that a lower declaration has made to pass is not mended. */
        if (before && after && change->outcome == KP_FIXED &&
            judge_precision(change) == KP_LESS_ACCURATE)
            change->outcome = KP_LESS_ACCURATE;
    }
    if (after && change->outcome != KP_UNCHANGED && kp_json_flag(after->json, "measured_again"))
        add_detail(change, kp_format("measured again in a fresh process"));
    const bool counts = !comparison->informative && !excused(change, gate);
    change->fails = counts && kp_outcome_is_regression(change->outcome);
    change->suspect &= counts;
    comparison->failures += change->fails;
    comparison->outcomes[change->outcome]++;
}
