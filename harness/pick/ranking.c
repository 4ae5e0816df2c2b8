#include "harness/pick/ranking.h"

#include "harness/results/impossible.h"
#include "harness/results/precision.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Errors within this factor are the same: the order of atomic additions alone moves them. */
static const double SAME_ERROR = 1.05;

static void add_timed_row(kp_candidate *candidate, const kp_measurement *entry)
{
    const kp_row *row = entry->row;
    candidate->error =
        fmax(candidate->error, isnan(row->total_rel_l2) ? (double)INFINITY : row->total_rel_l2);
    candidate->workspace_bytes =
        fmax(candidate->workspace_bytes, kp_json_number(row->json, "workspace_bytes"));
    candidate->deterministic &= kp_json_flag(row->json, "deterministic");
    if (kp_strings_find(&candidate->inputs, entry->input) >= 0)
        return;
    if (candidate->inputs.count == 0)
        candidate->first = entry;
    kp_strings_add(&candidate->inputs, entry->input);

    const double weight = 1 / (double)candidate->inputs.count;
    const double low = row->low_us > 0 ? row->low_us : row->median_us;
    const double high = row->high_us > 0 ? row->high_us : row->median_us;
    candidate->median_us = pow(candidate->median_us, 1 - weight) * pow(row->median_us, weight);
    candidate->low_us = pow(candidate->low_us, 1 - weight) * pow(low, weight);
    candidate->high_us = pow(candidate->high_us, 1 - weight) * pow(high, weight);
}

static char *broken_constraint(const kp_candidate *candidate, const kp_constraints *constraints)
{
    if (constraints->deterministic && !candidate->deterministic)
        return kp_format("--deterministic: its output may differ from launch to launch");
    if (candidate->error > constraints->max_error)
        return isinf(candidate->error)
                   ? kp_format("--max-error: its error is not known")
                   : kp_format("--max-error: its error is %.3g", candidate->error);
    if (candidate->workspace_bytes > constraints->max_workspace)
        return kp_format("--max-workspace: it needs %.0f bytes", candidate->workspace_bytes);
    return NULL;
}

static kp_candidate candidate_of(const kp_measurement *entries, size_t count,
                                 const kp_constraints *constraints)
{
    kp_candidate candidate = {.first = entries, .deterministic = true};
    const kp_row *wrong = NULL;
    bool approximate = false;
    bool impossible = false;
    bool fails_edge_case = false;
    kp_brief declared = {""};
    for (const kp_measurement *entry = entries; entry < entries + count; entry++) {
        const kp_verdict verdict = entry->row->verdict;
        approximate |= verdict == KP_APPROXIMATE;
        declared = *declared.text ? declared : kp_precision_text(entry->row);
        impossible |= entry->row->impossible;
        fails_edge_case |= cJSON_IsFalse(kp_json_get(entry->row->json, "edge_cases"));
        if (kp_verdict_is_wrong(verdict))
            wrong = entry->row;
        else if (verdict != KP_SKIP && entry->row->timed)
            add_timed_row(&candidate, entry);
    }

    if (wrong)
        candidate.excluded = kp_format("its verdict is %s", kp_verdict_name(wrong->verdict));
    else if (impossible)
        candidate.excluded = kp_format("%s", KP_IMPOSSIBLE_TIME);
    else if (fails_edge_case)
        candidate.excluded = kp_format("it has not passed the edge cases: see kernproof check");
    else if (candidate.inputs.count == 0)
        candidate.excluded = kp_format("it was not timed");
    else if (approximate && isinf(constraints->max_error))
        candidate.excluded = kp_format("it is approximate, which only --max-error admits");
    else if (*declared.text && isinf(constraints->max_error))
        candidate.excluded = kp_format("it %s, which only --max-error admits", declared.text);
    else
        candidate.excluded = broken_constraint(&candidate, constraints);
    return candidate;
}

/* Means over different inputs cannot be compared, so all need the largest set of inputs. */
static void require_same_inputs(kp_ranking *ranking)
{
    kp_candidate *const end = ranking->candidates + ranking->count;
    const kp_strings *widest = NULL;
    for (const kp_candidate *candidate = ranking->candidates; candidate < end; candidate++)
        if (!candidate->excluded && (!widest || candidate->inputs.count > widest->count))
            widest = &candidate->inputs;
    for (kp_candidate *candidate = ranking->candidates; widest && candidate < end; candidate++)
        for (size_t i = 0; i < widest->count && !candidate->excluded; i++)
            if (kp_strings_find(&candidate->inputs, widest->items[i]) < 0)
                candidate->excluded = kp_format("it was not timed on every input that others were");
}

static const kp_candidate *fastest_but(const kp_ranking *ranking, const kp_candidate *left_out)
{
    const kp_candidate *fastest = NULL;
    for (size_t i = 0; i < ranking->count; i++) {
        const kp_candidate *candidate = &ranking->candidates[i];
        if (!candidate->excluded && candidate != left_out &&
            (!fastest || candidate->median_us < fastest->median_us))
            fastest = candidate;
    }
    return fastest;
}

static bool ties(const kp_candidate *candidate, const kp_candidate *fastest)
{
    return !candidate->excluded && candidate->low_us <= fastest->high_us;
}

/* Of those that tie with the fastest: the most accurate, then deterministic, then the faster. */
static void decide(kp_ranking *ranking, const kp_candidate *fastest)
{
    const kp_candidate *const end = ranking->candidates + ranking->count;
    double least_error = fastest->error;
    for (const kp_candidate *candidate = ranking->candidates; candidate < end; candidate++)
        if (candidate != fastest && ties(candidate, fastest)) {
            least_error = fmin(least_error, candidate->error);
            ranking->tie = true;
        }

    const kp_candidate *best = NULL;
    for (const kp_candidate *candidate = ranking->candidates; candidate < end; candidate++) {
        if ((candidate != fastest && !ties(candidate, fastest)) ||
            candidate->error > least_error * SAME_ERROR)
            continue;
        if (!best || (candidate->deterministic == best->deterministic
                          ? candidate->median_us < best->median_us
                          : candidate->deterministic))
            best = candidate;
    }
    ranking->winner = best;
    ranking->runner_up = fastest_but(ranking, best);
}

kp_ranking kp_rank_variants(const kp_point *point, const kp_constraints *constraints)
{
    const kp_measurement *all = point->measurements;
    kp_ranking ranking = {.candidates = kp_alloc(point->count, sizeof *ranking.candidates)};
    for (size_t first = 0, end = 0; first < point->count; first = end) {
        while (end < point->count && strcmp(all[end].name, all[first].name) == 0)
            end++;
        ranking.candidates[ranking.count++] = candidate_of(all + first, end - first, constraints);
    }
    require_same_inputs(&ranking);
    const kp_candidate *fastest = fastest_but(&ranking, NULL);
    if (fastest)
        decide(&ranking, fastest);
    return ranking;
}

void kp_ranking_free(kp_ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++) {
        kp_strings_free(&ranking->candidates[i].inputs);
        free(ranking->candidates[i].excluded);
    }
    free(ranking->candidates);
    *ranking = (kp_ranking){0};
}

/* By how many microseconds the winner beat `rival`, a winner elsewhere; NaN if they did not meet.
 */
static double lead_over(const kp_ranking *ranking, const kp_candidate *rival)
{
    for (size_t i = 0; ranking->winner && rival && i < ranking->count; i++) {
        const kp_candidate *candidate = &ranking->candidates[i];
        if (!candidate->excluded && strcmp(candidate->first->name, rival->first->name) == 0)
            return fmax(candidate->median_us - ranking->winner->median_us, 0);
    }
    return (double)NAN;
}

/* Where two winners met at both sizes, their times are taken to be linear between, and the range
 * ends where the lines cross. Otherwise it ends at the geometric mean. */
double kp_last_size(const kp_ranking *smaller, const kp_ranking *larger)
{
    const double low = smaller->candidates->first->size;
    const double high = larger->candidates->first->size;
    const double before = lead_over(smaller, larger->winner);
    const double after = lead_over(larger, smaller->winner);
    const double last =
        before + after > 0 ? low + (high - low) * before / (before + after) : sqrt(low * high);
    return floor(fmin(last, high - 1));
}
