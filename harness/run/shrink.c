#include "harness/run/shrink.h"

#include "harness/support/clock.h"

#include <math.h>
#include <stdlib.h>

static const double SHRINK_SECONDS = 4;

typedef struct {
    kp_session *session;
    kp_job job;
    size_t variant;
    double deadline;
} search;

static bool fails_at(search *s, size_t param, int64_t size)
{
    if (kp_now() > s->deadline)
        return false;
    kp_job job = s->job;
    job.values.of[param] = (double)size;
    cJSON *outcomes[KP_MAX_VARIANTS] = {NULL};
    kp_error ignored;
    kp_session_run(s->session, &job, outcomes, &ignored);
    const bool fails = kp_verdict_of(outcomes[s->variant]) == KP_FAIL;
    cJSON_Delete(outcomes[s->variant]);
    return fails;
}

/* Failure need not persist as a size grows (a tile's tail comes and goes). So this climbs through
 * the sizes around each power of two, and bisects only below the first that fails. */
static void shrink_size(search *s, size_t param, int64_t least)
{
    int64_t passing = least - 1;
    int64_t failing = (int64_t)s->job.values.of[param];
    for (int64_t power = 1; power - 1 < failing; power *= 2) {
        for (int64_t size = power - 1; size <= power + 1 && size < failing; size++) {
            if (size <= passing)
                continue;
            if (fails_at(s, param, size))
                failing = size;
            else
                passing = size;
        }
    }
    while (failing - passing > 1) {
        const int64_t middle = passing + (failing - passing) / 2;
        if (fails_at(s, param, middle))
            failing = middle;
        else
            passing = middle;
    }
    s->job.values.of[param] = (double)failing;
}

char *kp_shrink(kp_session *session, const kp_job *job, size_t variant)
{
    kp_settings *settings = &session->supervisor.settings;
    const kp_op *op = &session->supervisor.catalog.ops[job->op];
    const kp_settings usual = *settings;
    settings->mode = KP_CHECK;
    settings->timeout = fmin(usual.timeout, SHRINK_SECONDS);
    search s = {session,
                {.op = job->op, .use_case = job->use_case, .values = job->values},
                variant,
                kp_now() + SHRINK_SECONDS};
    s.job.variants[variant] = true;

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
    if (sizes && !shrunk && !fails_at(&s, last, (int64_t)job->values.of[last])) {
        free(sizes);
        sizes = NULL;
    }
    *settings = usual;
    return sizes;
}
