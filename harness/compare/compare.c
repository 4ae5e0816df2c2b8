#include "harness/compare/compare.h"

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

/* Refuses a file that was interrupted, or that is from another device than `environment`. */
static bool check_comparable(const kp_results *results, const char *name, const cJSON *environment,
                             const char *other_name, const kp_gate *gate, kp_error *error)
{
    if (!results->complete)
        return kp_fail(error, KP_EXIT_USAGE,
                       "%s is incomplete, as its run was interrupted: record it again", name);
    if (gate->across_gpus || kp_same_device(results->environment, environment))
        return true;
    const bool backends = !kp_same_member(results->environment, environment, "backend");
    return kp_fail(error, KP_EXIT_USAGE,
                   "different %s: %s is from %s, and %s from %s. Record both on one, or see them "
                   "for information with --across-gpus",
                   backends ? "back ends" : "GPU models", name,
                   kp_device_name(results->environment), other_name, kp_device_name(environment));
}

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

/* A glob may also end at any slash, so "sh_forward/staged" means all of that variant's rows. */
static bool matches(const char *glob, const char *name)
{
    return fnmatch(glob, name, FNM_LEADING_DIR) == 0;
}

static bool excused(const kp_change *change, const kp_gate *gate)
{
    if (change->outcome == KP_MISSING && gate->allow_missing)
        return true;
    for (size_t i = 0; change->outcome != KP_BROKEN && i < gate->accept.count; i++)
        if (matches(gate->accept.items[i], change->name))
            return true;
    return false;
}

static void add_change(kp_comparison *comparison, const kp_row *before, const kp_row *after,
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

static int by_importance(const void *a, const void *b)
{
    const kp_change *x = a;
    const kp_change *y = b;
    if (x->fails != y->fails)
        return x->fails ? -1 : 1;
    if (x->outcome != y->outcome)
        return x->outcome < y->outcome ? -1 : 1;
    if ((x->outcome == KP_SLOWER || x->outcome == KP_FASTER) && x->percent != y->percent)
        return fabs(x->percent) > fabs(y->percent) ? -1 : 1;
    return strverscmp(x->name, y->name);
}

static void add_run_notes(kp_comparison *comparison, const kp_results *results, const char *side)
{
    kp_strings notes = {0};
    kp_json_strings(results->environment, "notes", &notes);
    for (size_t i = 0; i < notes.count; i++)
        kp_strings_take(&comparison->notes, kp_format("%s: %s", side, notes.items[i]));
    kp_strings_free(&notes);
}

static void note_cards(kp_comparison *comparison, const kp_gate *gate)
{
    const cJSON *before = comparison->before->environment;
    const cJSON *after = comparison->after->environment;
    if (comparison->informative || kp_same_card(before, after))
        return;
    const char *from = kp_json_text(before, "gpu_uuid", NULL);
    const char *to = kp_json_text(after, "gpu_uuid", NULL);
    char *note = from && to ? kp_format("The card changed from %s to %s", from, to)
                            : kp_format("These runs are not known to be from one card");
    if (gate->threshold >= 0)
        kp_append(&note, ": cards of one model differ by up to %g%%.",
                  kp_threshold_for(KP_DEFAULT_THRESHOLD, false).percent);
    else
        kp_append(&note, ", so the threshold is %g%% and %g us.", comparison->threshold.percent,
                  comparison->threshold.microseconds);
    kp_strings_take(&comparison->notes, note);
}

static void add_notes(kp_comparison *comparison, const kp_gate *gate)
{
    const cJSON *before = comparison->before->environment;
    const cJSON *after = comparison->after->environment;
    if (comparison->informative)
        kp_strings_take(&comparison->notes,
                        kp_format("For information only: from %s to %s.", kp_device_name(before),
                                  kp_device_name(after)));
    kp_name_changes(before, after, &comparison->notes);
    add_run_notes(comparison, comparison->before, "Baseline");
    add_run_notes(comparison, comparison->after, "New run");

    size_t timed = 0;
    size_t half_timed = 0;
    size_t counted = 0;
    for (const kp_change *c = comparison->changes; c < comparison->changes + comparison->count;
         c++) {
        timed += c->before_us > 0 && c->after_us > 0;
        counted += c->before && c->after && kp_json_get(c->before->json, "costs") &&
                   kp_json_get(c->after->json, "costs");
        half_timed += c->outcome == KP_UNCHANGED && isnan(c->before_us) != isnan(c->after_us);
    }
    if (timed)
        note_cards(comparison, gate);
    if (timed == 0 && counted == 0)
        kp_strings_add(&comparison->notes,
                       "No row has a time on both sides: accuracy alone was judged.");
    else if (half_timed)
        kp_strings_take(&comparison->notes,
                        kp_format("Rows with a time on one side only: %zu.", half_timed));

    for (size_t i = 0; i < gate->accept.count; i++) {
        bool used = false;
        for (size_t j = 0; !used && j < comparison->count; j++)
            used = matches(gate->accept.items[i], comparison->changes[j].name);
        if (!used)
            kp_strings_take(&comparison->notes,
                            kp_format("--accept %s matches no row.", gate->accept.items[i]));
    }
}

static char *summarise(const kp_comparison *comparison)
{
    const size_t failures = comparison->failures;
    char *text = comparison->informative ? kp_format("Nothing gated")
                 : failures ? kp_format("%zu regression%s", failures, kp_plural(failures))
                            : kp_format("No regression");
    kp_append(&text, " in %zu row%s", comparison->count, kp_plural(comparison->count));
    const char *before = ": ";
    size_t regressions = 0;
    for (kp_outcome outcome = KP_BROKEN; outcome < KP_OUTCOME_COUNT; outcome++) {
        if (!comparison->outcomes[outcome])
            continue;
        kp_append(&text, "%s%zu %s", before, comparison->outcomes[outcome],
                  kp_outcome_name(outcome));
        before = ", ";
        regressions += kp_outcome_is_regression(outcome) ? comparison->outcomes[outcome] : 0;
    }
    if (!comparison->informative && regressions > failures)
        kp_append(&text, " (%zu accepted)", regressions - failures);
    return text;
}

/* Some sizes are chosen around the variant's tile, and move with it. */
static bool moved_with_tile(const kp_row *gone, const kp_results *after)
{
    const double tile = kp_json_number(gone->json, "tile");
    for (size_t i = 0; tile > 0 && i < after->row_count; i++) {
        const kp_row *row = &after->rows[i];
        if (strcmp(row->op, gone->op) == 0 && strcmp(row->variant, gone->variant) == 0 &&
            strcmp(row->case_name, gone->case_name) == 0 &&
            fabs(kp_json_number(row->json, "tile") - tile) > 0)
            return true;
    }
    return false;
}

/* Returns how many rows of the new run also ran in the baseline. */
static size_t match_rows(kp_comparison *comparison, const kp_row_index *before,
                         const kp_row_index *after, const kp_gate *gate)
{
    comparison->changes = kp_alloc(before->count + after->count, sizeof *comparison->changes);
    size_t common = 0;
    for (size_t i = 0; i < after->count; i++) {
        const kp_row *row = after->sorted[i].row;
        const kp_row *earlier = kp_find_row(before, row);
        common += earlier && earlier->verdict != KP_SKIP;
        add_change(comparison, earlier, row, row, gate);
    }
    for (size_t i = 0; i < before->count; i++) {
        const kp_row *row = before->sorted[i].row;
        if (!kp_find_row(after, row) && !moved_with_tile(row, comparison->after) &&
            (!gate->expected || gate->expected(row, gate->context)))
            add_change(comparison, row, NULL, row, gate);
    }
    qsort(comparison->changes, comparison->count, sizeof *comparison->changes, by_importance);
    return common;
}

/* Excuses may thin a comparison out, but one that they leave empty must not pass. */
static const char *all_that_was_lost(const kp_comparison *comparison, const kp_gate *gate)
{
    size_t ran = 0;
    size_t had_time = 0;
    size_t kept_time = 0;
    for (const kp_change *c = comparison->changes; c < comparison->changes + comparison->count;
         c++) {
        ran +=
            c->before && c->after && c->before->verdict != KP_SKIP && c->after->verdict != KP_SKIP;
        had_time += c->before_us > 0;
        kept_time += c->before_us > 0 && c->after_us > 0;
    }
    if (comparison->failures || comparison->informative || gate->may_share_nothing)
        return NULL;
    if (ran == 0)
        return "is skipped or gone";
    return had_time && !kept_time && !gate->may_lack_times ? "has lost its time" : NULL;
}

bool kp_compare(kp_comparison *comparison, const kp_results *before, const char *before_name,
                const kp_results *after, const char *after_name, const kp_gate *gate,
                kp_error *error)
{
    *comparison =
        (kp_comparison){.before = before,
                        .after = after,
                        .threshold = kp_threshold_for(
                            gate->threshold, kp_same_card(before->environment, after->environment)),
                        .informative = !kp_same_device(before->environment, after->environment)};
    cJSON *operations = kp_allocated(cJSON_CreateObject());
    kp_declare_operations(operations, after);
    kp_declare_operations(operations, before);
    kp_row_index old_rows = {0};
    kp_row_index new_rows = {0};
    bool ok = check_comparable(before, before_name, after->environment, after_name, gate, error) &&
              check_comparable(after, after_name, before->environment, before_name, gate, error) &&
              kp_index_rows(&old_rows, before, operations, before_name, error) &&
              kp_index_rows(&new_rows, after, operations, after_name, error);
    if (ok && match_rows(comparison, &old_rows, &new_rows, gate) == 0 && !gate->may_share_nothing)
        ok = kp_fail(error, KP_EXIT_USAGE,
                     "%s and %s have no row in common that ran: record both with one selection",
                     before_name, after_name);
    const char *lost = ok ? all_that_was_lost(comparison, gate) : NULL;
    if (lost)
        ok = kp_fail(error, KP_EXIT_USAGE,
                     "every row of %s %s in %s, so nothing is gated: record both alike",
                     before_name, lost, after_name);
    if (ok) {
        add_notes(comparison, gate);
        comparison->summary = summarise(comparison);
    }
    kp_row_index_free(&new_rows);
    kp_row_index_free(&old_rows);
    cJSON_Delete(operations);
    return ok;
}

void kp_comparison_free(kp_comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        free(comparison->changes[i].name);
        free(comparison->changes[i].detail);
    }
    free(comparison->changes);
    free(comparison->summary);
    kp_strings_free(&comparison->notes);
    *comparison = (kp_comparison){0};
}
