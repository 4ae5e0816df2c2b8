#include "harness/cli/baseline.h"

#include "harness/support/files.h"
#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char FIRST_RESULTS[] = "first-results.json";

void kp_add_baseline_options(kp_parser *parser, kp_baseline *baseline)
{
    KP_OPTION(parser, "baseline", "FILE", "exit 1 on a regression from these results",
              .text = &baseline->path);
    kp_add_gate_options(parser, &baseline->gate);
    kp_add_export_options(parser, &baseline->exports);
}

static bool compare(kp_comparison *comparison, kp_baseline *baseline, const kp_results *run,
                    kp_error *error)
{
    kp_scope_aim(&baseline->scope, &baseline->results, run);
    return kp_compare(comparison, &baseline->results, baseline->path, run, "this run",
                      &baseline->gate, error);
}

/* Compares the baseline with the rows that the plan will give. */
static bool rehearse(kp_baseline *baseline, kp_session *session, const kp_plan *plan,
                     kp_error *error)
{
    kp_results planned = {0};
    kp_comparison comparison = {0};
    const bool ok =
        kp_results_adopt(&planned, kp_planned_results(session, plan), "the plan", error) &&
        compare(&comparison, baseline, &planned, error);
    kp_comparison_free(&comparison);
    kp_results_free(&planned);
    return ok;
}

/* One shard may rightly hold only new rows, or none; the shards together may not. */
static bool rehearse_all_shards(kp_baseline *baseline, kp_session *session, kp_error *error)
{
    const kp_supervisor *supervisor = &session->supervisor;
    kp_selection all = *baseline->scope.selection;
    all.shard = all.shards = 0;
    kp_plan plan = {0};
    const bool ok = kp_plan_make(&plan, &supervisor->catalog, &all, &supervisor->settings,
                                 &supervisor->names, supervisor->memory, error) &&
                    rehearse(baseline, session, &plan, error);
    kp_plan_free(&plan);
    baseline->gate.may_share_nothing = true;
    return ok;
}

static bool check_files(const kp_baseline *baseline, const char *folder, const char *name,
                        kp_error *error)
{
    char *path = kp_format("%s/%s", folder, name);
    const bool clash = baseline->path && kp_same_file(baseline->path, path);
    const bool ok = clash
                        ? kp_fail(error, KP_EXIT_USAGE,
                                  "this run would replace its baseline, %s: give -o another folder",
                                  baseline->path)
                        : kp_check_exports(&baseline->exports, path, error);
    free(path);
    return ok;
}

bool kp_baseline_open(kp_baseline *baseline, kp_session *session, const kp_selection *selection,
                      const kp_plan *plan, const char *folder, kp_error *error)
{
    const kp_settings *settings = &session->supervisor.settings;
    kp_gate *gate = &baseline->gate;
    if (!check_files(baseline, folder, "results.json", error) ||
        !check_files(baseline, folder, FIRST_RESULTS, error))
        return false;
    if (!baseline->path)
        return (gate->threshold == KP_DEFAULT_THRESHOLD && !gate->accept.count &&
                !gate->allow_missing && !gate->across_gpus) ||
               kp_fail(error, KP_EXIT_USAGE,
                       "there is nothing to compare with: give --baseline FILE");
    if (settings->mode == KP_PROFILE)
        return kp_fail(error, KP_EXIT_USAGE,
                       "--profile records no time to compare with --baseline");

    baseline->scope =
        (kp_scope){.catalog = &session->supervisor.catalog,
                   .selection = selection,
                   .warm = settings->timing.warm && kp_backend_type_of(settings->backend)->on_gpu};
    gate->may_lack_times = true;
    gate->expected = kp_in_scope;
    gate->context = &baseline->scope;
    return kp_results_load(&baseline->results, baseline->path, error) &&
           kp_check_exports(&baseline->exports, baseline->path, error) &&
           (selection->shards ? rehearse_all_shards(baseline, session, error)
                              : rehearse(baseline, session, plan, error));
}

static bool has_suspect(const kp_comparison *comparison, const cJSON *label)
{
    char *key = kp_case_key(label, NULL);
    bool found = false;
    for (size_t i = 0; !found && i < comparison->count; i++)
        found = comparison->changes[i].suspect &&
                strcmp(comparison->changes[i].after->case_key, key) == 0;
    free(key);
    return found;
}

/* A case is run whole and after the limit probes, so that it meets what it met the first time:
 * interleaved variants, a warm GPU and an arena of the same size. */
static bool measure_again(kp_results *again, const kp_comparison *comparison,
                          const kp_record *first, kp_error *error)
{
    const kp_plan *whole = first->plan;
    kp_plan plan = {.jobs = kp_alloc(whole->count, sizeof *plan.jobs), .inputs = whole->inputs};
    for (const kp_job *job = whole->jobs; job < whole->jobs + whole->count; job++) {
        cJSON *label = kp_record_row(first, job, NULL);
        if (has_suspect(comparison, label))
            plan.jobs[plan.count++] = *job;
        cJSON_Delete(label);
    }
    kp_record record;
    kp_supervisor_stop(&first->session->supervisor);
    kp_record_start(&record, first->session, &plan);
    const bool ok =
        kp_record_plan(&record, error) &&
        kp_results_adopt(again, cJSON_Duplicate(record.document, true), "the run", error);
    kp_supervisor_stop(&first->session->supervisor);
    kp_record_free(&record);
    free(plan.jobs);
    return ok;
}

bool kp_baseline_confirm(kp_baseline *baseline, const kp_record *record, kp_results *results,
                         const char *folder, kp_error *error)
{
    char *path = kp_format("%s/%s", folder, FIRST_RESULTS);
    unlink(path); /* an earlier run's would pass for this one's */
    kp_comparison comparison = {0};
    bool ok = !baseline->path || compare(&comparison, baseline, results, error);
    size_t suspects = 0;
    for (size_t i = 0; ok && i < comparison.count; i++)
        suspects += comparison.changes[i].suspect;

    kp_results again = {0};
    kp_results spare = {0};
    if (suspects) {
        kp_say("measuring %zu suspect row%s again, in a fresh process", suspects,
               kp_plural(suspects));
        ok = kp_json_write(path, results->json, error) &&
             measure_again(&again, &comparison, record, error) &&
             kp_take_second_measurement(&spare, &comparison, &again, error);
    }
    if (suspects && ok) {
        const kp_results confirmed = spare;
        spare = *results;
        *results = confirmed;
    }
    kp_comparison_free(&comparison);
    kp_results_free(&spare);
    kp_results_free(&again);
    free(path);
    return ok;
}

bool kp_baseline_conclude(kp_baseline *baseline, const kp_results *results, kp_error *error)
{
    if (!baseline->path)
        return kp_export(&baseline->exports, results, NULL, error);
    kp_comparison comparison = {0};
    printf("\nAgainst the baseline:\n");
    const bool ok = compare(&comparison, baseline, results, error) &&
                    kp_conclude(&comparison, &baseline->exports, error);
    kp_comparison_free(&comparison);
    return ok;
}

void kp_baseline_free(kp_baseline *baseline)
{
    kp_results_free(&baseline->results);
}
