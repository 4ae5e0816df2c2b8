/* Builds the picks file from the rankings. */
#include "harness/pick/pick.h"

#include "harness/pick/knobs.h"
#include "harness/pick/ranking.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void copy_member(cJSON *to, const char *key, const cJSON *value)
{
    kp_json_set(to, key,
                cJSON_IsObject(value) ? cJSON_Duplicate(value, true) : cJSON_CreateObject());
}

static cJSON *add_point(cJSON *list, const kp_measurement *entry)
{
    cJSON *json = kp_allocated(cJSON_CreateObject());
    cJSON_AddItemToArray(list, json);
    cJSON_AddStringToObject(json, "gpu", kp_json_text(entry->environment, "gpu", ""));
    cJSON_AddNumberToObject(json, "sm", (double)kp_json_integer(entry->environment, "sm", 0));
    cJSON_AddNumberToObject(json, "multiprocessors",
                            (double)kp_json_integer(entry->environment, "multiprocessors", 0));
    cJSON_AddStringToObject(json, "op", entry->row->op);
    copy_member(json, "sizes", entry->sizes);
    copy_member(json, "options", entry->options);
    return json;
}

static void name_candidate(cJSON *json, const kp_candidate *candidate)
{
    cJSON_AddStringToObject(json, "variant", candidate->first->row->variant);
    if (candidate->first->across->child)
        copy_member(json, "across", candidate->first->across);
}

/* The first case at which the winner went wrong on the same GPU, at any other point; or null. */
static const kp_row *failure_of(const kp_measurement *winner, const kp_points *points)
{
    for (size_t i = 0; i < points->measurement_count; i++) {
        const kp_row *row = points->measurements[i].row;
        if (kp_verdict_is_bad(row->verdict) && strcmp(row->op, winner->row->op) == 0 &&
            strcmp(row->variant, winner->row->variant) == 0 &&
            strcmp(kp_json_text(points->measurements[i].environment, "gpu", ""),
                   kp_json_text(winner->environment, "gpu", "")) == 0)
            return row;
    }
    return NULL;
}

static void add_pick(cJSON *list, const kp_ranking *ranking, const kp_points *points,
                     const cJSON *knobs, double from, double to)
{
    const kp_candidate *winner = ranking->winner;
    cJSON *json = add_point(list, winner->first);
    cJSON *range = kp_json_child(json, "range");
    cJSON_AddNumberToObject(range, "from", from);
    kp_json_set(range, "to", isinf(to) ? cJSON_CreateNull() : cJSON_CreateNumber(to));
    name_candidate(json, winner);
    copy_member(json, "knobs", knobs);
    const cJSON *measured = kp_json_get(winner->first->row->json, "knobs");
    if (measured && !cJSON_Compare(measured, knobs, true))
        copy_member(json, "measured_knobs", measured);
    kp_json_set_figure(json, "median_us", winner->median_us);
    kp_json_set_figure(json, "total_rel_l2", winner->error);
    cJSON_AddBoolToObject(json, "deterministic", winner->deterministic);
    cJSON_AddNumberToObject(json, "workspace_bytes", winner->workspace_bytes);
    cJSON_AddBoolToObject(json, "tie", ranking->tie);
    if (ranking->runner_up) {
        cJSON *second = kp_json_child(json, "runner_up");
        name_candidate(second, ranking->runner_up);
        kp_json_set_figure(second, "median_us", ranking->runner_up->median_us);
        kp_json_set_figure(json, "margin", ranking->runner_up->median_us / winner->median_us - 1);
    }
    const kp_row *failure = failure_of(winner->first, points);
    if (failure)
        cJSON_AddStringToObject(json, "failed_case", failure->case_name);
}

static void add_unpicked(cJSON *list, const kp_ranking *ranking)
{
    cJSON *excluded =
        cJSON_AddArrayToObject(add_point(list, ranking->candidates->first), "excluded");
    for (size_t i = 0; i < ranking->count; i++) {
        cJSON *json = kp_allocated(cJSON_CreateObject());
        cJSON_AddItemToArray(excluded, json);
        name_candidate(json, &ranking->candidates[i]);
        cJSON_AddStringToObject(json, "reason", ranking->candidates[i].excluded);
    }
}

static cJSON *new_document(const kp_constraints *constraints)
{
    cJSON *document = kp_allocated(cJSON_CreateObject());
    cJSON_AddStringToObject(document, "format", KP_PICKS_FORMAT);
    cJSON_AddNumberToObject(document, "version", KP_PICKS_VERSION);
    cJSON *json = kp_json_child(document, "constraints");
    cJSON_AddBoolToObject(json, "deterministic", constraints->deterministic);
    if (isfinite(constraints->max_error))
        cJSON_AddNumberToObject(json, "max_error", constraints->max_error);
    if (isfinite(constraints->max_workspace))
        cJSON_AddNumberToObject(json, "max_workspace", constraints->max_workspace);
    kp_json_set(json, "across", kp_json_from_strings(&constraints->across));
    return document;
}

/* The point before or after point `i`, if it is in the same series; or null. */
static const kp_point *neighbour(const kp_points *points, size_t i, bool after)
{
    if (after ? i + 1 == points->count : i == 0)
        return NULL;
    const kp_point *other = &points->items[after ? i + 1 : i - 1];
    return strcmp(points->items[i].measurements->series, other->measurements->series) ? NULL
                                                                                      : other;
}

/* Only a row's own setting is known to keep within a limit on the workspace. */
static const cJSON *knobs_for(const kp_measurement *winner, const kp_points *points, size_t i,
                              const kp_constraints *constraints)
{
    const kp_point *const neighbours[] = {neighbour(points, i, false), neighbour(points, i, true)};
    return isfinite(constraints->max_workspace)
               ? kp_json_get(winner->row->json, "knobs")
               : kp_steadiest_knobs(winner, &points->items[i], neighbours);
}

static cJSON *describe(const kp_points *points, const kp_constraints *constraints)
{
    cJSON *document = new_document(constraints);
    cJSON *picks = cJSON_AddArrayToObject(document, "picks");
    cJSON *unpicked = cJSON_AddArrayToObject(document, "unpicked");
    kp_ranking *rankings = kp_alloc(points->count, sizeof *rankings);
    for (size_t i = 0; i < points->count; i++)
        rankings[i] = kp_rank_variants(&points->items[i], constraints);

    double from = 0;
    for (size_t i = 0; i < points->count; i++) {
        const bool last = !neighbour(points, i, true);
        const double to = last ? (double)INFINITY : kp_last_size(&rankings[i], &rankings[i + 1]);
        if (rankings[i].winner)
            add_pick(picks, &rankings[i], points,
                     knobs_for(rankings[i].winner->first, points, i, constraints), from, to);
        else
            add_unpicked(unpicked, &rankings[i]);
        from = last ? 0 : to + 1;
        kp_ranking_free(&rankings[i]);
    }
    free(rankings);
    return document;
}

bool kp_make_picks(const kp_results *files, size_t count, const kp_constraints *constraints,
                   cJSON **picks, kp_error *error)
{
    kp_points points;
    const bool found = kp_find_points(files, count, constraints, &points, error);
    if (found)
        *picks = describe(&points, constraints);
    kp_points_free(&points);
    return found;
}
