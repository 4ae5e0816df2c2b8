#include "harness/run/session.h"

#include "harness/plugin/compiler.h"
#include "harness/plugin/plugin.h"
#include "harness/results/results.h"
#include "harness/run/execute.h"
#include "harness/support/digest.h"
#include "harness/support/host.h"
#include "harness/support/memory.h"
#include "harness/support/toolkit.h"
#include "harness/support/utf8.h"

#include <stdlib.h>
#include <unistd.h>

static bool under_sanitizer(void)
{
#ifdef __SANITIZE_ADDRESS__
    return true;
#else
    for (char **variable = environ; *variable; variable++)
        if (kp_starts_with(*variable, "NV_SANITIZER_INJECTION"))
            return true;
    return false;
#endif
}

kp_session kp_session_defaults(kp_mode mode)
{
    return (kp_session){
        .backend = "auto",
        .supervisor.settings = {.mode = mode,
                                .seed = 1,
                                .timeout = 60,
                                .sanitizer = under_sanitizer(),
                                .timing = {.min_samples = KP_ROUNDS, .max_seconds = 0.25},
                                .tune_seconds = 2},
    };
}

static bool open_backend(kp_session *session, kp_backend_id id, bool *absent, kp_error *error)
{
    kp_supervisor *supervisor = &session->supervisor;
    supervisor->settings.backend = id;
    if (supervisor->settings.mode != KP_PROFILE)
        return kp_supervisor_start(supervisor, absent, error);
    session->local = kp_backend_open(id, (int)supervisor->settings.device, supervisor->environment,
                                     absent, error);
    if (session->local)
        supervisor->memory = kp_memory_limits_of(session->local);
    return session->local != NULL;
}

bool kp_session_has_sources(const kp_session *session)
{
    bool all = session->plugins.count > 0 && !kp_host.script;
    for (size_t i = 0; all && i < session->plugins.count; i++)
        all = kp_ends_with(session->plugins.items[i], ".cu");
    return all;
}

/* A baseline that cannot be read is refused later, where it is opened. */
static kp_backend_id backend_of(const char *baseline)
{
    kp_results results = {0};
    kp_error ignored;
    const kp_backend_id id =
        baseline && kp_results_load(&results, baseline, &ignored)
            ? kp_backend_named(kp_json_text(results.environment, "backend", ""))
            : KP_BACKEND_COUNT;
    kp_results_free(&results);
    return id;
}

static bool choose_backend(kp_session *session, kp_error *error)
{
    const kp_backend_id named = kp_backend_named(session->backend);
    bool absent = false;
    if (named != KP_BACKEND_COUNT)
        return open_backend(session, named, &absent, error);
    const kp_backend_id gated = backend_of(session->baseline);
    if (gated != KP_BACKEND_COUNT && !kp_backend_type_of(gated)->on_gpu) {
        kp_set_error(&session->why_cpu, KP_EXIT_MACHINE, "the baseline was made there");
        return open_backend(session, gated, &absent, error);
    }
    if (open_backend(session, KP_CUDA, &absent, error))
        return true;
    if (!absent || session->supervisor.settings.mode == KP_PROFILE)
        return false;
    session->why_cpu = *error;
    *error = (kp_error){0};
    const bool interprets = kp_session_has_sources(session) && *kp_nvcc_version().text;
    return open_backend(session, interprets ? KP_PTX : KP_EMULATED, &absent, error);
}

/* All of a host's files share one origin, which is in the catalog before any plugin. */
static const kp_plugin_entry *hosted_origin(void)
{
    kp_error unused;
    return kp_host.descriptors ? kp_host.descriptors(&unused) : NULL;
}

static bool is_new(const kp_session *session, size_t earlier, const kp_plugin_entry *entry)
{
    for (size_t i = 0; i < earlier; i++)
        if (session->loaded[i].entry == entry)
            return false;
    return entry != &kp_plugin_entry_point && entry != hosted_origin();
}

/* That of the plugin which has just been loaded; null if it added no operation or variant. */
static const kp_plugin_entry *new_origin(const kp_session *session, size_t earlier)
{
    const kp_catalog *catalog = &session->supervisor.catalog;
    for (const kp_op *op = catalog->ops; op < catalog->ops + catalog->count; op++) {
        if (is_new(session, earlier, op->origin))
            return op->origin;
        for (size_t v = 0; v < op->variant_count; v++)
            if (is_new(session, earlier, op->variants[v].origin))
                return op->variants[v].origin;
    }
    return NULL;
}

static bool load_plugins(kp_session *session, kp_error *error)
{
    kp_supervisor *supervisor = &session->supervisor;
    const kp_plugin_target target = {supervisor->settings.backend,
                                     (int)kp_json_integer(supervisor->environment, "sm", 0),
                                     &session->plugin_flags, false};
    cJSON *listed = cJSON_AddArrayToObject(supervisor->environment, "plugins");
    kp_strings *libraries = &supervisor->names.libraries;
    if (!kp_catalog_open(&supervisor->catalog, NULL, error))
        return false;
    session->loaded_count = session->plugins.count + (kp_host.script != NULL);
    session->loaded = kp_alloc(session->loaded_count, sizeof *session->loaded);
    for (size_t i = 0; i < session->loaded_count; i++) {
        const char *path = i < session->plugins.count ? session->plugins.items[i] : kp_host.script;
        uint64_t digest = 0;
        const size_t next = libraries->count; /* a plugin that is skipped adds none */
        if (!kp_plugin_build(path, &target, libraries, &digest, error) ||
            (next < libraries->count &&
             !kp_catalog_load(&supervisor->catalog, libraries->items[next], path, error)))
            return false;
        session->loaded[i] =
            kp_plugin_is_hosted(path)
                ? (kp_loaded_plugin){path, true, hosted_origin()}
                : (kp_loaded_plugin){path, next < libraries->count, new_origin(session, i)};
        cJSON *plugin = cJSON_CreateObject();
        cJSON_AddItemToArray(listed, plugin);
        char *name = kp_printable_copy(kp_base_name(path));
        cJSON_AddStringToObject(plugin, "name", name);
        free(name);
        cJSON_AddStringToObject(plugin, "digest", kp_digest_hex(digest).text);
    }
    return true;
}

bool kp_session_open(kp_session *session, kp_error *error)
{
    session->supervisor.environment = cJSON_CreateObject();
    return choose_backend(session, error) && load_plugins(session, error);
}

void kp_session_announce(const kp_session *session)
{
    if (session->supervisor.settings.backend == KP_CUDA)
        kp_say("back end: cuda, on %s",
               kp_json_text(session->supervisor.environment, "gpu", "a GPU"));
    else if (session->why_cpu.code)
        kp_say("back end: %s, on the CPU, since %s",
               kp_backend_name(session->supervisor.settings.backend), session->why_cpu.message);
}

bool kp_session_open_catalog(kp_session *session, kp_error *error)
{
    session->supervisor.environment = cJSON_CreateObject();
    const kp_backend_id named = kp_backend_named(session->backend);
    session->supervisor.settings.backend = named == KP_BACKEND_COUNT ? KP_EMULATED : named;
    return load_plugins(session, error);
}

void kp_session_close(kp_session *session)
{
    kp_supervisor *supervisor = &session->supervisor;
    kp_supervisor_stop(supervisor);
    kp_catalog_free(&supervisor->catalog);
    kp_strings_free(&supervisor->names.libraries);
    cJSON_Delete(supervisor->environment);
    supervisor->environment = NULL;
    free(session->loaded);
    session->loaded = NULL;
}

typedef struct {
    const kp_op *op;
    cJSON **outcomes;
} collector;

static void ignore_running(void *closure, const kp_impl *impl)
{
    (void)closure;
    (void)impl;
}

static void collect(void *closure, const kp_impl *impl, cJSON *outcome)
{
    const collector *c = closure;
    c->outcomes[impl - c->op->variants] = outcome;
}

bool kp_session_run(kp_session *session, const kp_job *job, cJSON *outcomes[KP_MAX_VARIANTS],
                    kp_error *error)
{
    kp_supervisor *supervisor = &session->supervisor;
    if (!session->local)
        return kp_supervisor_run(supervisor, job, outcomes, error);

    collector c = {&supervisor->catalog.ops[job->op], outcomes};
    const kp_executor executor = {session->local,
                                  &supervisor->catalog,
                                  &supervisor->settings,
                                  &supervisor->names,
                                  supervisor->environment,
                                  {ignore_running, &c},
                                  collect};
    if (!kp_execute(&executor, job, error))
        return false;
    const char *fault = session->local->finish();
    return !fault || kp_fail(error, KP_EXIT_FAILED,
                             "the GPU faulted (%s); --profile has no worker to replace", fault);
}
