#include "harness/run/edge_cases.h"

#include "harness/run/knobs.h"
#include "harness/run/plan.h"
#include "harness/run/replay.h"
#include "harness/support/memory.h"

#include <stdlib.h>

/* `pick` takes no setting that is further behind the row's best. */
static const double MOST_LAG = 1.05;

typedef struct {
    kp_edge_verdicts *known;
    kp_session *session;
    const kp_op *op;
    const kp_impl *impl;
    /* All zeros means every setting that the user has left open. */
    kp_setting settings[KP_JOB_SETTINGS];
    size_t count;
    bool unasked; /* the user chose no setting, so a failure only keeps the row from being picked */
} candidates;

static bool is_same(const kp_setting *a, const kp_setting *b)
{
    return memcmp(a->of, b->of, sizeof a->of) == 0;
}

static const kp_edge_verdict *verdict_on(const candidates *c, const kp_setting *setting)
{
    for (size_t i = 0; i < c->known->count; i++)
        if (c->known->items[i].impl == c->impl && is_same(&c->known->items[i].setting, setting))
            return &c->known->items[i];
    return NULL;
}

static kp_edge_verdict *remember(const candidates *c, const kp_setting *setting)
{
    kp_edge_verdicts *known = c->known;
    known->items = kp_grow(known->items, known->count, sizeof *known->items);
    known->items[known->count] = (kp_edge_verdict){.impl = c->impl, .setting = *setting};
    return &known->items[known->count++];
}

static bool is_candidate(const candidates *c, const kp_setting *setting)
{
    for (size_t i = 0; i < c->count; i++)
        if (is_same(&c->settings[i], setting))
            return true;
    return false;
}

/* The fastest first, as far as there is room. */
static void add_close_settings(candidates *c, const cJSON *tuning)
{
    double limit = HUGE_VAL;
    const cJSON *tried = NULL;
    cJSON_ArrayForEach (tried, tuning)
        limit = fmin(limit, MOST_LAG * kp_json_number(tried, "median_us"));
    for (bool found = true; found && c->count < KP_JOB_SETTINGS; c->count += found) {
        double fastest = limit;
        found = false;
        cJSON_ArrayForEach (tried, tuning) {
            const kp_setting setting = kp_setting_of(c->impl, kp_json_get(tried, "knobs"));
            if (kp_json_number(tried, "median_us") <= fastest && !is_candidate(c, &setting)) {
                fastest = kp_json_number(tried, "median_us");
                c->settings[c->count] = setting;
                found = true;
            }
        }
    }
}

/* The default setting of a built-in variant is left to `check`. */
static void find_candidates(candidates *c, const cJSON *row)
{
    const kp_settings *settings = &c->session->supervisor.settings;
    const kp_setting own = kp_setting_of(c->impl, kp_json_get(row, "knobs"));
    kp_setting usual = {0};
    kp_default_knobs(c->impl, usual.of);
    const bool has_knobs = c->impl->knob_count > 0;
    const bool asked = has_knobs && (settings->tune || !is_same(&own, &usual));
    c->unasked = !asked && kp_is_from_plugin(c->impl) && (has_knobs || settings->tune);
    if (kp_is_timed(settings) && (asked || c->unasked)) {
        c->settings[c->count++] = own;
        add_close_settings(c, kp_json_get(row, "tuning"));
    } else if (has_knobs && settings->tune) {
        c->count = 1;
    }
}

/* Takes `outcome`. */
static void remember_failure(const candidates *c, const kp_job *job, cJSON *outcome)
{
    if (!kp_json_get(outcome, "knobs") && job->setting_count)
        kp_json_set(outcome, "knobs", kp_knobs_json(c->impl, job->settings[0].of));
    const cJSON *knobs = kp_json_get(outcome, "knobs");
    const kp_setting setting = job->setting_count ? kp_setting_of(c->impl, knobs) : (kp_setting){0};
    kp_edge_verdict *verdict = remember(c, &setting);
    const size_t variant = (size_t)(c->impl - c->op->variants);
    verdict->replay = kp_replay_command(c->session, job, variant, knobs, false);
    verdict->failure = outcome;

    char *reason = kp_format("in the edge case %s", c->op->cases[job->use_case].name);
    for (size_t p = 0; p < c->op->param_count; p++)
        if (c->op->params[p].type == KP_PARAM_SIZE)
            kp_append(&reason, " %s=%.0f", c->op->params[p].name, job->values.of[p]);
    kp_append(&reason, ", %s", kp_json_text(outcome, "reason", ""));
    kp_json_set(outcome, "reason", cJSON_CreateString(reason));
    free(reason);
    char *published = kp_replay_command(c->session, job, variant, knobs, true);
    cJSON_AddStringToObject(kp_json_child(outcome, "failure"), "replay", published);
    free(published);
}

static bool try_job(const candidates *c, const kp_job *job, bool *failed, kp_error *error)
{
    cJSON *outcomes[KP_MAX_VARIANTS] = {NULL};
    bool ok = kp_session_run(c->session, job, outcomes, error);
    cJSON *outcome = outcomes[c->impl - c->op->variants];
    const bool bad = ok && kp_verdict_is_bad(kp_verdict_of(outcome));
    /* A worker that died has not said under which setting. */
    const bool nameless = bad && !kp_json_get(outcome, "knobs") && job->setting_count > 1;
    for (size_t i = 0; nameless && ok && !*failed && i < job->setting_count; i++) {
        kp_job single = *job;
        single.settings[0] = job->settings[i];
        single.setting_count = 1;
        ok = try_job(c, &single, failed, error);
    }
    if (bad && !*failed) {
        remember_failure(c, job, outcome);
        *failed = true;
    } else {
        cJSON_Delete(outcome);
    }
    return ok;
}

/* `wanted` has the settings. It stops at the first failure. */
static bool try_edge_cases(const candidates *c, const kp_job *wanted, bool *failed, kp_error *error)
{
    kp_supervisor *supervisor = &c->session->supervisor;
    const size_t variant = (size_t)(c->impl - c->op->variants);
    const kp_mode mode = supervisor->settings.mode;
    supervisor->settings.mode = KP_CHECK;
    kp_selection selection = {.suite = "smoke"};
    kp_strings_add(&selection.ops, c->op->about.name);
    kp_plan plan;
    bool ok = kp_plan_make(&plan, &supervisor->catalog, &selection, &supervisor->settings,
                           &(kp_names){0}, error);
    for (size_t i = 0; ok && !*failed && i < plan.count; i++) {
        if (plan.jobs[i].op != wanted->op || !plan.jobs[i].variants[variant])
            continue;
        kp_job job = plan.jobs[i];
        memset(job.variants, 0, sizeof job.variants);
        job.variants[variant] = job.generated = true;
        memcpy(job.settings, wanted->settings, sizeof job.settings);
        job.setting_count = wanted->setting_count;
        ok = try_job(c, &job, failed, error);
    }
    kp_plan_free(&plan);
    kp_strings_free(&selection.ops);
    supervisor->settings.mode = mode;
    return ok;
}

static const kp_edge_verdict *first_failure(const candidates *c)
{
    for (size_t i = 0; i < c->count; i++) {
        const kp_edge_verdict *verdict = verdict_on(c, &c->settings[i]);
        if (verdict && verdict->failure)
            return verdict;
    }
    return NULL;
}

static bool try_new_candidates(const candidates *c, size_t op, kp_error *error)
{
    kp_job wanted = {.op = op};
    size_t count = 0;
    for (size_t i = 0; i < c->count; i++)
        if (!verdict_on(c, &c->settings[i]))
            wanted.settings[count++] = c->settings[i];
    if (count == 0 || first_failure(c))
        return true;
    wanted.setting_count = wanted.settings[0].of[0] ? count : 0;
    bool failed = false;
    const bool ok = try_edge_cases(c, &wanted, &failed, error);
    for (size_t i = 0; ok && !failed && i < count; i++)
        remember(c, &wanted.settings[i]);
    return ok;
}

bool kp_meet_edge_cases(kp_edge_verdicts *known, kp_session *session, const kp_job *job,
                        size_t variant, cJSON *row, const char **replay, kp_error *error)
{
    const kp_op *op = &session->supervisor.catalog.ops[job->op];
    const kp_mode mode = session->supervisor.settings.mode;
    const kp_verdict verdict = kp_verdict_of(row);
    candidates c = {.known = known, .session = session, .op = op, .impl = &op->variants[variant]};
    if (!job->sweep && (mode == KP_RUN || mode == KP_AUDIT) &&
        (verdict == KP_PASS || verdict == KP_APPROXIMATE))
        find_candidates(&c, row);
    const bool ok = try_new_candidates(&c, job->op, error);

    cJSON *tuning = kp_json_get(row, "tuning");
    cJSON *tried = NULL;
    cJSON_ArrayForEach (tried, tuning) {
        const kp_setting setting = kp_setting_of(c.impl, kp_json_get(tried, "knobs"));
        const kp_edge_verdict *met = verdict_on(&c, &setting);
        cJSON_AddBoolToObject(tried, "edge_cases", met && !met->failure);
    }
    const kp_edge_verdict *failed = first_failure(&c);
    if (c.unasked && c.count)
        cJSON_AddBoolToObject(row, "edge_cases", ok && !failed);
    if (failed && c.unasked) {
        char *note =
            kp_format("pick will not take it: %s", kp_json_text(failed->failure, "reason", ""));
        kp_json_set(row, "note", cJSON_CreateString(note));
        free(note);
    } else if (failed) {
        cJSON_DeleteItemFromObject(row, "time");
        for (const cJSON *member = failed->failure->child; member; member = member->next)
            kp_json_set(row, member->string, cJSON_Duplicate(member, true));
        *replay = failed->replay;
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
