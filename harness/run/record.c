#include "harness/run/record.h"

#include "core/validate.h"
#include "harness/catalog/describe.h"
#include "harness/run/many_rows.h"
#include "harness/run/replay.h"
#include "harness/run/shrink.h"
#include "harness/support/clock.h"
#include "harness/support/digest.h"
#include "harness/support/process.h"
#include "harness/support/progress.h"
#include "harness/support/version.h"
#include "harness/terminal/table.h"

#include <inttypes.h>
#include <stdlib.h>

void kp_record_start(kp_record *record, kp_session *session, const kp_plan *plan)
{
    *record = (kp_record){.session = session,
                          .plan = plan,
                          .document = kp_results_document(),
                          .start = kp_now(),
                          .began = time(NULL)};
}

static void declare_op(cJSON *document, const kp_op *op)
{
    cJSON *operations = kp_json_child(document, "operations");
    if (kp_json_get(operations, op->about.name))
        return;
    cJSON *declared = kp_json_child(operations, op->about.name);
    cJSON_AddStringToObject(declared, "summary", op->about.summary ? op->about.summary : "");
    kp_add_family(declared, op);
    cJSON *params = kp_json_child(declared, "params");
    const kp_values defaults = kp_default_values(op);
    for (size_t p = 0; p < op->param_count; p++) {
        cJSON *param = kp_json_child(params, op->params[p].name);
        cJSON_AddStringToObject(param, "role", kp_param_role(&op->params[p]));
        kp_json_set(param, "default", kp_param_json(&op->params[p], defaults.of[p]));
    }
}

cJSON *kp_record_row(const kp_record *record, const kp_job *job, const kp_impl *variant)
{
    const kp_supervisor *supervisor = &record->session->supervisor;
    const kp_op *op = &supervisor->catalog.ops[job->op];
    cJSON *row = cJSON_CreateObject();
    cJSON_AddStringToObject(row, "op", op->about.name);
    cJSON_AddStringToObject(row, "variant", variant ? variant->about.name : "");
    const char *name = job->many_rows ? KP_MANY_ROWS : op->cases[job->use_case].name;
    cJSON_AddStringToObject(row, "case", job->sweep ? "bit_patterns" : name);
    kp_json_set(row, "params", kp_values_json(op, &job->values));
    if (job->tile)
        cJSON_AddNumberToObject(row, "tile", (double)job->tile);
    const cJSON *inputs = kp_json_get(record->plan->inputs, op->about.name);
    if (inputs)
        kp_json_set(row, "inputs", cJSON_Duplicate(inputs, true));
    if (kp_is_timed(&supervisor->settings))
        cJSON_AddStringToObject(row, "cache", supervisor->settings.timing.warm ? "warm" : "cold");
    cJSON_AddBoolToObject(row, "deterministic", variant && variant->about.deterministic);
    if (variant && (variant->baseline || kp_is_named_naive(variant->about.name)))
        cJSON_AddBoolToObject(row, "baseline", variant->baseline);
    if (variant)
        kp_add_precision(row, &variant->about);
    if (variant && kp_is_from_plugin(variant))
        kp_json_set(row, "plugin",
                    cJSON_CreateString(variant->about.source ? kp_base_name(variant->about.source)
                                                             : "plugin"));
    return row;
}

cJSON *kp_planned_results(kp_session *session, const kp_plan *plan)
{
    kp_record record;
    kp_record_start(&record, session, plan);
    cJSON *document = record.document;
    kp_json_set(document, "complete", cJSON_CreateTrue());
    kp_json_set(document, "environment", cJSON_Duplicate(session->supervisor.environment, true));
    for (const kp_job *job = plan->jobs; job < plan->jobs + plan->count; job++) {
        const kp_op *op = &session->supervisor.catalog.ops[job->op];
        declare_op(document, op);
        for (size_t v = 0; v < op->variant_count; v++) {
            if (!job->variants[v])
                continue;
            cJSON *row = kp_record_row(&record, job, &op->variants[v]);
            cJSON_AddStringToObject(row, "verdict", kp_verdict_name(KP_PASS));
            cJSON_AddItemToArray(kp_json_get(document, "results"), row);
        }
    }
    return document;
}

/* Once for each variant: a second failure most likely has the same cause. */
static void add_smallest(kp_record *record, const kp_job *job, size_t variant, cJSON *row)
{
    kp_session *session = record->session;
    char *name = kp_format("%s/%s", kp_json_text(row, "op", ""), kp_json_text(row, "variant", ""));
    if (kp_strings_find(&record->shrunk, name) < 0 && !session->supervisor.names.inputs.count &&
        !session->local && !job->sweep) {
        kp_strings_add(&record->shrunk, name);
        char *smallest = kp_shrink(session, job, variant, row);
        if (smallest)
            cJSON_AddStringToObject(kp_json_child(row, "failure"), "smallest", smallest);
        free(smallest);
    }
    free(name);
}

static void explain_failure(kp_record *record, const kp_job *job, size_t variant, cJSON *row)
{
    const cJSON *knobs = kp_json_get(row, "knobs");
    const bool second = record->hazard_pass.tried && kp_json_flag(row, "hazard");
    const kp_session *session = second ? &record->hazard_pass.session : record->session;
    char *published = kp_replay_command(session, job, variant, knobs, true);
    char *local = kp_replay_command(session, job, variant, knobs, false);
    cJSON_AddStringToObject(kp_json_child(row, "failure"), "replay", published);
    /* One hazard fails most of a variant's rows in the same words. */
    char *hazard = kp_format("%zu/%zu %s", job->op, variant, kp_json_text(row, "reason", ""));
    if (kp_strings_find(&record->hazards, hazard) < 0) {
        kp_strings_take(&record->failures, kp_failure_text(row, local));
        if (kp_json_flag(row, "hazard"))
            kp_strings_add(&record->hazards, hazard);
    }
    free(hazard);
    free(local);
    free(published);
}

/* Runs one job, and adds its rows: those that finished, if it fails. */
static bool record_job(kp_record *record, const kp_job *job, kp_error *error)
{
    const kp_op *op = &record->session->supervisor.catalog.ops[job->op];
    cJSON *outcomes[KP_MAX_VARIANTS] = {NULL};
    bool ok = kp_session_run(record->session, job, outcomes, error) &&
              kp_hazard_pass_run(&record->hazard_pass, record->session, job, outcomes, error);
    declare_op(record->document, op);
    for (size_t v = 0; v < op->variant_count; v++) {
        if (!outcomes[v] || kp_json_flag(outcomes[v], "omitted")) {
            cJSON_Delete(outcomes[v]);
            continue;
        }
        cJSON *row = kp_record_row(record, job, &op->variants[v]);
        for (const cJSON *member = outcomes[v]->child; member; member = member->next)
            kp_json_set(row, member->string, cJSON_Duplicate(member, true));
        cJSON_Delete(outcomes[v]);
        cJSON_AddItemToArray(kp_json_get(record->document, "results"), row);

        const kp_verdict verdict = kp_verdict_of(row);
        if (ok && verdict == KP_FAIL && !kp_json_flag(row, "hazard"))
            add_smallest(record, job, v, row);
        if (kp_verdict_is_bad(verdict))
            explain_failure(record, job, v, row);
        const char *replay = NULL;
        ok = ok && kp_meet_edge_cases(&record->edge_verdicts, record->session, job, v, row, &replay,
                                      error);
        if (replay)
            kp_strings_take(&record->failures, kp_failure_text(row, replay));
        /* Or `pick` could take a setting whose edge cases the run did not come to. */
        if (!ok && kp_json_get(row, "tuning"))
            kp_json_set(row, "edge_cases", cJSON_CreateFalse());
    }
    return ok;
}

bool kp_record_plan(kp_record *record, kp_error *error)
{
    kp_supervisor *supervisor = &record->session->supervisor;
    const kp_plan *plan = record->plan;
    bool ok = !kp_is_timed(&supervisor->settings) || !plan->count ||
              kp_supervisor_measure_limits(supervisor, error);
    for (size_t i = 0; ok && i < plan->count; i++) {
        cJSON *label = kp_record_row(record, &plan->jobs[i], NULL);
        char *text = kp_case_title(label);
        kp_progress(i, plan->count, text);
        free(text);
        cJSON_Delete(label);
        ok = record_job(record, &plan->jobs[i], error);
    }
    kp_progress_clear();
    kp_hazard_pass_close(&record->hazard_pass);
    return ok;
}

static void add_commit(cJSON *environment, const char *given)
{
    if (given) {
        cJSON_AddStringToObject(environment, "commit", given);
        return;
    }
    kp_process git = kp_process_run((const char *const[]){"git", "describe", "--always", "--dirty",
                                                          "--abbrev=40", "--exclude=*", NULL},
                                    NULL);
    git.out[strcspn(git.out, "\n")] = '\0';
    if (git.status == 0 && *git.out)
        cJSON_AddStringToObject(environment, "commit", git.out);
    kp_process_free(&git);
}

static void add_notes(cJSON *environment, const cJSON *rows)
{
    size_t unblocked = 0;
    size_t throttled = 0;
    const cJSON *row = NULL;
    cJSON_ArrayForEach (row, rows) {
        const cJSON *time = kp_json_get(row, "time");
        unblocked += time && !kp_json_flag(time, "held");
        throttled += kp_json_number(time, "throttled") > 0;
    }
    kp_strings notes = {0};
    kp_json_strings(environment, "notes", &notes);
    if (unblocked)
        kp_strings_take(&notes,
                        kp_format("%zu rows were timed without the blocking kernel (a "
                                  "variant that synchronises, a profiler, or "
                                  "CUDA_LAUNCH_BLOCKING), so their times include gaps on the host.",
                                  unblocked));
    if (throttled)
        kp_strings_take(&notes, kp_format("The GPU was throttled by power or heat during %zu rows.",
                                          throttled));
    kp_json_set(environment, "notes", kp_json_from_strings(&notes));
    kp_strings_free(&notes);
}

cJSON *kp_record_finish(kp_record *record, const kp_provenance *provenance, bool complete)
{
    static const char *const modes[] = {"check", "run", "audit", "profile", "eval"};
    const kp_supervisor *supervisor = &record->session->supervisor;
    const kp_selection *selection = provenance->selection;
    cJSON *document = record->document;
    record->document = NULL;
    kp_json_set(document, "complete", cJSON_CreateBool(complete));

    cJSON *environment =
        kp_json_set(document, "environment", cJSON_Duplicate(supervisor->environment, true));
    struct tm parts;
    char utc[32];
    strftime(utc, sizeof utc, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&record->began, &parts));
    char *command = kp_command_text(provenance->command, true);
    cJSON_AddStringToObject(environment, "utc", utc);
    cJSON_AddStringToObject(environment, "kernproof", kp_version);
    cJSON_AddStringToObject(environment, "compiler", kp_compilers);
    add_commit(environment, provenance->commit);
    cJSON_AddStringToObject(environment, "command", command);
    cJSON_AddStringToObject(environment, "mode", modes[supervisor->settings.mode]);
    cJSON_AddStringToObject(environment, "suite",
                            kp_suite_name(selection, supervisor->settings.backend));
    cJSON_AddStringToObject(environment, "seed",
                            kp_brief_format("%" PRIu64, supervisor->settings.seed).text);
    kp_json_set_figure(environment, "wall_s", kp_now() - record->start);
    free(command);
    if (selection->shards) {
        cJSON *shard = kp_json_child(environment, "shard");
        cJSON_AddNumberToObject(shard, "index", (double)selection->shard);
        cJSON_AddNumberToObject(shard, "count", (double)selection->shards);
        cJSON_AddStringToObject(shard, "plan", kp_digest_hex(record->plan->digest).text);
    }
    add_notes(environment, kp_json_get(document, "results"));
    return document;
}

void kp_record_free(kp_record *record)
{
    cJSON_Delete(record->document);
    kp_strings_free(&record->failures);
    kp_strings_free(&record->shrunk);
    kp_strings_free(&record->hazards);
    kp_edge_verdicts_free(&record->edge_verdicts);
    *record = (kp_record){0};
}
