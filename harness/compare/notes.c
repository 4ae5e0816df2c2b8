#include "harness/compare/notes.h"

#include "harness/compare/judge.h"
#include "harness/results/environment.h"

#include <math.h>
#include <string.h>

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
    if (comparison->informative || comparison->same_card)
        return;
    const char *from = kp_json_text(before, "gpu_uuid", NULL);
    const char *to = kp_json_text(after, "gpu_uuid", NULL);
    char *note = from && to && strcmp(from, to) != 0
                     ? kp_format("The card changed from %s to %s", from, to)
                     : kp_format("These runs are not known to be from one card");
    if (gate->threshold >= 0)
        kp_append(&note, ": cards of one model differ by up to %g%%.",
                  kp_threshold_for(KP_DEFAULT_THRESHOLD, false).percent);
    else
        kp_append(&note, ", so the threshold is %g%% and %g us.", comparison->threshold.percent,
                  comparison->threshold.microseconds);
    kp_strings_take(&comparison->notes, note);
}

void kp_add_notes(kp_comparison *comparison, const kp_gate *gate)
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
            used = kp_glob_matches_row(gate->accept.items[i], comparison->changes[j].name);
        if (!used)
            kp_strings_take(&comparison->notes,
                            kp_format("--accept %s matches no row.", gate->accept.items[i]));
    }
}

char *kp_summarise_comparison(const kp_comparison *comparison)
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
