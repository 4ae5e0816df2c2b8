#include "harness/compare/compare.h"

#include "harness/compare/match.h"
#include "harness/compare/notes.h"
#include "harness/results/environment.h"
#include "harness/support/memory.h"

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

static bool is_from_several_cards(const cJSON *environment)
{
    return strchr(kp_json_text(environment, "gpu_uuid", ""), ',') &&
           kp_json_get(environment, "parts");
}

/* The same cards are not enough: each part must have run on the card that it ran on before. */
static bool ran_on_same_cards(const cJSON *before, const cJSON *after)
{
    if (!is_from_several_cards(before) || !is_from_several_cards(after))
        return kp_same_card(before, after);
    const cJSON *a = kp_json_get(before, "parts")->child;
    const cJSON *b = kp_json_get(after, "parts")->child;
    while (a && b && kp_same_member(a, b, "gpu_uuid")) {
        a = a->next;
        b = b->next;
    }
    return !a && !b;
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
    const bool same_card = ran_on_same_cards(before->environment, after->environment);
    *comparison =
        (kp_comparison){.before = before,
                        .after = after,
                        .threshold = kp_threshold_for(gate->threshold, same_card),
                        .same_card = same_card,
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
    if (ok && kp_match_rows(comparison, &old_rows, &new_rows, gate) == 0 &&
        !gate->may_share_nothing)
        ok = kp_fail(error, KP_EXIT_USAGE,
                     "%s and %s have no row in common that ran: record both with one selection",
                     before_name, after_name);
    const char *lost = ok ? all_that_was_lost(comparison, gate) : NULL;
    if (lost)
        ok = kp_fail(error, KP_EXIT_USAGE,
                     "every row of %s %s in %s, so nothing is gated: record both alike",
                     before_name, lost, after_name);
    if (ok) {
        kp_add_notes(comparison, gate);
        comparison->summary = kp_summarise_comparison(comparison);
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
