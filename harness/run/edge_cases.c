#include "harness/run/edge_cases.h"

#include "harness/run/knobs.h"
#include "harness/run/many_rows.h"
#include "harness/run/plan.h"
#include "harness/run/replay.h"
#include "harness/support/memory.h"

#include <stdlib.h>

typedef enum {
    NOT_TRIED,
    MARKS_THE_ROW, /* the user chose no setting, and may only want the time */
    FAILS_THE_ROW,
} consequence;

/* The default setting of a built-in variant is left to `check`. */
static consequence consequence_for(const kp_settings *settings, const kp_impl *impl,
                                   const cJSON *row)
{
    const kp_verdict verdict = kp_verdict_of(row);
    if ((settings->mode != KP_RUN && settings->mode != KP_AUDIT) ||
        (verdict != KP_PASS && verdict != KP_APPROXIMATE))
        return NOT_TRIED;
    if (impl->knob_count && settings->tune)
        return FAILS_THE_ROW;
    if (!kp_is_timed(settings))
        return NOT_TRIED;
    const kp_setting own = kp_setting_of(impl, kp_json_get(row, "knobs"));
    kp_setting usual = {0};
    kp_default_knobs(impl, usual.of);
    if (memcmp(own.of, usual.of, sizeof own.of) != 0)
        return FAILS_THE_ROW;
    return kp_is_from_plugin(impl) && (impl->knob_count || settings->tune) ? MARKS_THE_ROW
                                                                           : NOT_TRIED;
}

/* With no GPU to tune on, all of them. */
static size_t settings_of_row(const kp_settings *settings, const cJSON *row)
{
    const int tuned = cJSON_GetArraySize(kp_json_get(row, "tuning"));
    return !kp_is_timed(settings) ? KP_MAX_SETTINGS : tuned ? (size_t)tuned : 1;
}

static kp_edge_verdict *verdict_on(kp_edge_verdicts *known, const kp_impl *impl)
{
    for (size_t i = 0; i < known->count; i++)
        if (known->items[i].impl == impl)
            return &known->items[i];
    known->items = kp_grow(known->items, known->count, sizeof *known->items);
    known->items[known->count] = (kp_edge_verdict){.impl = impl};
    return &known->items[known->count++];
}

/* Takes `outcome`. */
static void remember_failure(kp_edge_verdict *verdict, const kp_session *session, const kp_job *job,
                             cJSON *outcome)
{
    const kp_op *op = &session->supervisor.catalog.ops[job->op];
    const size_t variant = (size_t)(verdict->impl - op->variants);
    const cJSON *knobs = kp_json_get(outcome, "knobs");
    verdict->replay = kp_replay_command(session, job, variant, knobs, false);
    verdict->failure = outcome;

    char *reason = kp_format("in the edge case %s",
                             job->many_rows ? KP_MANY_ROWS : op->cases[job->use_case].name);
    for (size_t p = 0; p < op->param_count; p++)
        if (op->params[p].type == KP_PARAM_SIZE)
            kp_append(&reason, " %s=%.0f", op->params[p].name, job->values.of[p]);
    kp_append(&reason, ", %s", kp_json_text(outcome, "reason", ""));
    kp_json_set(outcome, "reason", cJSON_CreateString(reason));
    free(reason);
    char *published = kp_replay_command(session, job, variant, knobs, true);
    cJSON_AddStringToObject(kp_json_child(outcome, "failure"), "replay", published);
    free(published);
}

/* Tries the settings from the first that has not passed up to `end`. It stops at a failure. */
static bool try_edge_cases(kp_edge_verdict *verdict, kp_session *session, size_t op, size_t end,
                           kp_error *error)
{
    kp_supervisor *supervisor = &session->supervisor;
    const kp_op *about = &supervisor->catalog.ops[op];
    const size_t variant = (size_t)(verdict->impl - about->variants);
    const kp_mode mode = supervisor->settings.mode;
    supervisor->settings.mode = KP_CHECK;
    kp_selection selection = {.suite = "smoke"};
    kp_strings_add(&selection.ops, about->about.name);
    kp_plan plan;
    kp_error no_case; /* the operation may have only larger ones */
    kp_plan_make(&plan, &supervisor->catalog, &selection, &supervisor->settings, &(kp_names){0},
                 supervisor->memory, &no_case);
    bool ok = true;
    for (size_t i = 0; ok && !verdict->failure && i < plan.count; i++) {
        kp_job job = plan.jobs[i];
        if (job.op != op || !job.variants[variant] ||
            (job.many_rows && !kp_is_from_plugin(verdict->impl)))
            continue;
        memset(job.variants, 0, sizeof job.variants);
        job.variants[variant] = true;
        job.first_setting = verdict->passed;
        job.end_setting = end;
        cJSON *outcomes[KP_MAX_VARIANTS] = {NULL};
        ok = kp_session_run(session, &job, outcomes, error);
        if (ok && kp_verdict_is_bad(kp_verdict_of(outcomes[variant])))
            remember_failure(verdict, session, &job, outcomes[variant]);
        else
            cJSON_Delete(outcomes[variant]);
    }
    verdict->passed = ok && !verdict->failure ? end : verdict->passed;
    kp_plan_free(&plan);
    kp_strings_free(&selection.ops);
    supervisor->settings.mode = mode;
    return ok;
}

bool kp_meet_edge_cases(kp_edge_verdicts *known, kp_session *session, const kp_job *job,
                        size_t variant, cJSON *row, const char **replay, kp_error *error)
{
    const kp_settings *settings = &session->supervisor.settings;
    const kp_impl *impl = &session->supervisor.catalog.ops[job->op].variants[variant];
    const consequence of_failure = job->sweep ? NOT_TRIED : consequence_for(settings, impl, row);
    if (of_failure == NOT_TRIED)
        return true;
    kp_edge_verdict *verdict = verdict_on(known, impl);
    const size_t end = settings_of_row(settings, row);
    const bool ok = verdict->failure || verdict->passed >= end ||
                    try_edge_cases(verdict, session, job->op, end, error);
    cJSON_AddBoolToObject(row, "edge_cases", ok && !verdict->failure);

    if (verdict->failure && of_failure == MARKS_THE_ROW) {
        char *note =
            kp_format("pick will not take it: %s", kp_json_text(verdict->failure, "reason", ""));
        kp_json_set(row, "note", cJSON_CreateString(note));
        free(note);
    } else if (verdict->failure) {
        cJSON_DeleteItemFromObject(row, "time");
        for (const cJSON *member = verdict->failure->child; member; member = member->next)
            kp_json_set(row, member->string, cJSON_Duplicate(member, true));
        *replay = verdict->replay;
    }
    return ok;
}

void kp_edge_verdicts_free(kp_edge_verdicts *known)
{
    for (size_t i = 0; i < known->count; i++) {
        cJSON_Delete(known->items[i].failure);
        free(known->items[i].replay);
    }
    free(known->items);
    *known = (kp_edge_verdicts){0};
}
