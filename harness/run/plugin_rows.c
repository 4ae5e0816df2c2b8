#include "harness/run/plugin_rows.h"

static bool is_planned(const kp_catalog *catalog, const kp_plan *plan,
                       const kp_plugin_entry *plugin)
{
    for (const kp_job *job = plan->jobs; job < plan->jobs + plan->count; job++) {
        const kp_op *op = &catalog->ops[job->op];
        for (size_t v = 0; v < op->variant_count; v++)
            if (job->variants[v] && (op->variants[v].origin == plugin || op->origin == plugin))
                return true;
    }
    return false;
}

void kp_warn_of_unselected_plugins(const kp_session *session, const kp_plan *plan)
{
    for (size_t i = 0; i < session->loaded_count; i++)
        if (session->loaded[i].built &&
            !is_planned(&session->supervisor.catalog, plan, session->loaded[i].entry))
            kp_say("warning: nothing of %s is selected, so it is not checked: see kernproof list",
                   session->loaded[i].path);
}

/* The first of a plugin's rows, if all of them were skipped; else null. */
static const kp_row *skipped_row(const kp_catalog *catalog, const kp_results *results,
                                 const kp_plugin_entry *plugin)
{
    const kp_row *first = NULL;
    for (const kp_row *row = results->rows; row < results->rows + results->row_count; row++) {
        const kp_op *op = kp_op_named(catalog, row->op);
        if (op->variants[kp_variant_named(op, row->variant)].origin != plugin)
            continue;
        if (row->verdict != KP_SKIP)
            return NULL;
        first = first ? first : row;
    }
    return first;
}

bool kp_check_skipped_rows(const kp_session *session, const kp_results *results, kp_error *error)
{
    if (results->verdicts[KP_SKIP] == results->row_count)
        return kp_fail(error, KP_EXIT_USAGE,
                       "nothing was checked: every row was skipped, the first since %s",
                       results->row_count ? results->rows[0].reason : "its case does not suit");
    for (size_t i = 0; i < session->loaded_count; i++) {
        const kp_row *row =
            skipped_row(&session->supervisor.catalog, results, session->loaded[i].entry);
        if (row || !session->loaded[i].built)
            return kp_fail(error, KP_EXIT_USAGE,
                           "nothing of %s was checked: every row of it was skipped, the first "
                           "since %s; --allow-skipped accepts that",
                           session->loaded[i].path, row ? row->reason : "it needs nvcc and a GPU");
    }
    return true;
}
