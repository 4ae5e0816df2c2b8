#include "harness/run/shrink.h"

#include "harness/run/knobs.h"
#include "harness/support/clock.h"
#include "harness/timing/fresh_inputs.h"

#include <math.h>
#include <stdlib.h>

static const double SHRINK_SECONDS = 4;

/* How far past a size that is refused the search looks for one that is taken. */
enum { MOST_REFUSED = 1024, REASON_START = 16 };

typedef struct {
    kp_session *session;
    kp_job job;
    size_t variant;
    const cJSON *row;
    double deadline;
} search;

typedef enum { REFUSED, SAME_FAILURE, OTHER } result;

/* Wrong values in both, or else the same broken guard. */
static bool is_same_failure(const cJSON *a, const cJSON *b)
{
    const bool wrong_values = kp_json_get(kp_json_get(a, "failure"), "element") != NULL;
    if (wrong_values != (kp_json_get(kp_json_get(b, "failure"), "element") != NULL))
        return false;
    return wrong_values ||
           strncmp(kp_json_text(a, "reason", ""), kp_json_text(b, "reason", ""), REASON_START) == 0;
}

static result try_size(search *s, size_t param, int64_t size)
{
    if (kp_now() > s->deadline)
        return OTHER;
    kp_job job = s->job;
    job.values.of[param] = (double)size;
    cJSON *outcomes[KP_MAX_VARIANTS] = {NULL};
    kp_error error = {0};
    kp_session_run(s->session, &job, outcomes, &error);
    cJSON *outcome = outcomes[s->variant];
    const kp_verdict verdict = kp_verdict_of(outcome);
    const bool same = verdict == KP_FAIL && is_same_failure(outcome, s->row);
    cJSON_Delete(outcome);
    if (verdict == KP_SKIP || error.code == KP_EXIT_USAGE)
        return REFUSED;
    return same ? SAME_FAILURE : OTHER;
}

/* No size up to `passing` is known to fail, and `failing` does. No size from `end` to it is taken.
 */
typedef struct {
    int64_t passing, end, failing;
} bracket;

/* Tries the first size from `from` on that is taken. */
static void narrow(search *s, size_t param, int64_t from, bracket *b)
{
    result found = REFUSED;
    int64_t size = from;
    for (; size < b->end && size < from + MOST_REFUSED; size++) {
        found = try_size(s, param, size);
        if (found != REFUSED)
            break;
    }
    if (found == SAME_FAILURE)
        b->failing = size;
    if (found == SAME_FAILURE || size == b->end)
        b->end = from;
    else
        b->passing = size;
}

/* Failure need not persist as a size grows (a tile's tail comes and goes). So this rises through
 * the sizes around each power of two, and bisects only below the first that fails. */
static void shrink_size(search *s, size_t param, int64_t least)
{
    const int64_t failing = (int64_t)s->job.values.of[param];
    bracket b = {least - 1, failing, failing};
    for (int64_t power = 1; power - 1 < b.end; power *= 2)
        for (int64_t size = power - 1; size <= power + 1; size++)
            if (size > b.passing && size < b.end)
                narrow(s, param, size, &b);
    while (b.end - b.passing > 1)
        narrow(s, param, b.passing + (b.end - b.passing) / 2, &b);
    s->job.values.of[param] = (double)b.failing;
}

char *kp_shrink(kp_session *session, const kp_job *job, size_t variant, const cJSON *row)
{
    /* No small launch is long enough to show that. */
    if (strstr(kp_json_text(row, "reason", ""), KP_CACHES_RESULTS))
        return NULL;
    kp_settings *settings = &session->supervisor.settings;
    const kp_op *op = &session->supervisor.catalog.ops[job->op];
    const kp_settings usual = *settings;
    settings->mode = KP_CHECK;
    settings->timeout = fmin(usual.timeout, SHRINK_SECONDS);
    search s = {session,
                {.op = job->op, .use_case = job->use_case, .values = job->values, .quiet = true},
                variant,
                row,
                kp_now() + SHRINK_SECONDS};
    s.job.variants[variant] = true;
    s.job.setting = kp_setting_of(&op->variants[variant], kp_json_get(row, "knobs"));

    char *sizes = NULL;
    bool shrunk = false;
    size_t last = 0;
    for (size_t p = 0; p < op->param_count; p++) {
        if (op->params[p].type != KP_PARAM_SIZE)
            continue;
        shrink_size(&s, p, (int64_t)op->params[p].min);
        shrunk = shrunk || s.job.values.of[p] < job->values.of[p];
        last = p;
        kp_append(&sizes, "%s%s=%.0f", sizes ? " " : "", op->params[p].name, s.job.values.of[p]);
    }
    if (sizes && !shrunk && try_size(&s, last, (int64_t)job->values.of[last]) != SAME_FAILURE) {
        free(sizes);
        sizes = NULL;
    }
    *settings = usual;
    return sizes;
}
