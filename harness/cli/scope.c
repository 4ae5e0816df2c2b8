#include "harness/cli/scope.h"

#include "harness/results/environment.h"

#include <stdlib.h>
#include <string.h>

static bool had_settings(const cJSON *environment)
{
    return strstr(kp_json_text(environment, "command", ""), " --set") != NULL;
}

void kp_scope_aim(kp_scope *scope, const kp_results *baseline, const kp_results *run)
{
    const cJSON *before = baseline->environment;
    bool same = !scope->selection->sets.count && !scope->selection->shards &&
                kp_same_member(before, run->environment, "mode") &&
                kp_same_member(before, run->environment, "suite") && !had_settings(before);
    const cJSON *parts = kp_json_get(before, "parts");
    const cJSON *part = NULL;
    cJSON_ArrayForEach (part, parts)
        same = same && !had_settings(part) && kp_same_member(before, part, "mode") &&
               kp_same_member(before, part, "suite");
    for (size_t i = 0; i < run->row_count; i++)
        same = same && !kp_json_get(run->rows[i].json, "inputs");
    scope->run = run;
    scope->same_suite = same;
}

static bool still_exists(const kp_catalog *catalog, const kp_row *row)
{
    const kp_op *op = kp_find_op(catalog, row->op, NULL);
    bool has_case = false;
    for (size_t c = 0; op && c < op->case_count; c++)
        has_case = has_case || strcmp(op->cases[c].name, row->case_name) == 0;
    return has_case && kp_find_variant(op, row->variant, NULL) >= 0;
}

bool kp_in_scope(const kp_row *row, const void *context)
{
    const kp_scope *scope = context;
    const kp_selection *selection = scope->selection;
    if (!kp_matches(&selection->ops, row->op) || !kp_matches(&selection->variants, row->variant) ||
        !kp_matches(&selection->cases, row->case_name))
        return false;

    char *key = kp_case_key(row->json, kp_json_get(scope->run->json, "operations"));
    bool case_ran = false;
    bool name_ran = false; /* the case may have run with other parameters */
    for (size_t i = 0; !case_ran && i < scope->run->case_count; i++) {
        const kp_row *ran = scope->run->cases[i].rows;
        case_ran = strcmp(ran->case_key, key) == 0;
        name_ran = name_ran ||
                   (strcmp(ran->op, row->op) == 0 && strcmp(ran->case_name, row->case_name) == 0);
    }
    free(key);
    const bool warm = strcmp(row->cache, "warm") == 0;
    return case_ran ||
           (scope->same_suite && warm == scope->warm && !kp_json_get(row->json, "inputs") &&
            (name_ran || !still_exists(scope->catalog, row)));
}
