#include "harness/run/hazard_pass.h"

#include "harness/results/results.h"

#include <stdlib.h>

static bool applies(const kp_session *gpu, const kp_op *op, const kp_job *job)
{
    const kp_settings *settings = &gpu->supervisor.settings;
    return settings->mode == KP_CHECK && kp_backend_type_of(settings->backend)->on_gpu &&
           !settings->sanitizer && !gpu->no_hazards && kp_session_has_sources(gpu) &&
           op->cases[job->use_case].uses & (KP_SMOKE | KP_EDGE) && !job->many_rows;
}

/* The same plugins give the same catalog, so a job means the same in both sessions. */
static void open_pass(kp_hazard_pass *pass, const kp_session *gpu)
{
    pass->tried = true;
    pass->session = (kp_session){.backend = kp_backend_name(KP_PTX),
                                 .plugins = gpu->plugins,
                                 .plugin_flags = gpu->plugin_flags,
                                 .supervisor = {gpu->supervisor.settings, gpu->supervisor.names}};
    pass->session.supervisor.names.libraries = (kp_strings){0};
    kp_session_open(&pass->session, &pass->trouble);
}

static void note_unchecked(cJSON *outcome, const char *why)
{
    char *note = kp_format("ptx could not look for hazards: %s", why);
    kp_json_set(outcome, "note", cJSON_CreateString(note));
    free(note);
}

static void merge(cJSON *outcome, const cJSON *found)
{
    const kp_verdict verdict = kp_verdict_of(found);
    const char *reason = kp_json_text(found, "reason", "");
    if (kp_json_flag(found, "hazard")) {
        kp_json_set(outcome, "verdict", cJSON_CreateString(kp_verdict_name(KP_FAIL)));
        kp_json_set(outcome, "reason", cJSON_CreateString(reason));
        kp_json_set(outcome, "hazard", cJSON_CreateTrue());
        cJSON_DeleteItemFromObject(outcome, "defect");
    } else if (verdict == KP_SKIP || kp_verdict_is_bad(verdict)) {
        note_unchecked(outcome, reason);
    } else if (kp_json_get(found, "note")) {
        kp_json_set(outcome, "note", cJSON_Duplicate(kp_json_get(found, "note"), true));
    }
}

bool kp_hazard_pass_run(kp_hazard_pass *pass, const kp_session *gpu, const kp_job *job,
                        cJSON *outcomes[KP_MAX_VARIANTS], kp_error *error)
{
    const kp_op *op = &gpu->supervisor.catalog.ops[job->op];
    if (!applies(gpu, op, job))
        return true;
    kp_job again = *job;
    for (size_t v = 0; v < op->variant_count; v++)
        again.variants[v] = outcomes[v] && kp_verdict_of(outcomes[v]) != KP_SKIP &&
                            kp_verdict_of(outcomes[v]) != KP_TIMEOUT &&
                            kp_is_from_plugin(&op->variants[v]);
    if (!memchr(again.variants, true, sizeof again.variants))
        return true;
    if (!pass->tried)
        open_pass(pass, gpu);

    cJSON *found[KP_MAX_VARIANTS] = {NULL};
    kp_error trouble = pass->trouble;
    if (!trouble.code)
        kp_session_run(&pass->session, &again, found, &trouble);
    for (size_t v = 0; v < op->variant_count; v++) {
        const bool failed = again.variants[v] && kp_verdict_is_bad(kp_verdict_of(outcomes[v]));
        if (found[v] && (!failed || kp_json_flag(found[v], "hazard")))
            merge(outcomes[v], found[v]);
        else if (again.variants[v] && !failed)
            note_unchecked(outcomes[v], trouble.message);
        cJSON_Delete(found[v]);
    }
    return trouble.code != KP_EXIT_INTERRUPTED ||
           kp_fail(error, trouble.code, "%s", trouble.message);
}

void kp_hazard_pass_close(kp_hazard_pass *pass)
{
    if (pass->tried)
        kp_session_close(&pass->session);
    pass->tried = false;
}
