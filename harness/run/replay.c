#include "harness/run/replay.h"

#include "harness/audit/sweep.h"
#include "harness/support/host.h"
#include "harness/support/utf8.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* Whether `slash` ends an option that runs into its value, as in -I/a/b. */
static bool follows_option(const char *word, const char *slash)
{
    const char *start = slash;
    while (start > word && isalpha((unsigned char)start[-1]))
        start--;
    return start < slash && start > word && start[-1] == '-' &&
           (start - 1 == word || strchr(" '\"", start[-2]));
}

/* Where an absolute path begins in a word such as /a/b, dirs=/a/b or -I/a/b; or null. */
static const char *absolute_path_in(const char *word)
{
    for (const char *slash = strchr(word, '/'); slash; slash = strchr(slash + 1, '/'))
        if (slash == word || strchr("=, '\"", slash[-1]) || follows_option(word, slash))
            return slash;
    return NULL;
}

static void cut_path(char *word)
{
    char *path = (char *)absolute_path_in(word);
    if (!path)
        return;
    /* A folder's path may end in a slash. */
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
        path[length - 1] = '\0';
    const char *base = kp_base_name(path);
    memmove(path, base, strlen(base) + 1);
}

/* A path may hold spaces, so it runs to the end of its word; among flags, to the next flag. */
static char *publish(const char *word)
{
    char *printable = kp_printable_copy(word);
    char *text = NULL;
    for (char *part = printable, *next = NULL; part; part = next) {
        next = *printable == '-' ? strstr(part, " -") : NULL;
        if (next)
            *next++ = '\0';
        cut_path(part);
        kp_append(&text, "%s%s", part, next ? " " : "");
    }
    free(printable);
    return text;
}

static void append_word(char **command, const char *typed, bool published)
{
    char *word = published ? publish(typed) : kp_format("%s", typed);
    kp_append_shell_word(command, word);
    free(word);
}

char *kp_command_text(const kp_strings *words, bool published)
{
    char *command = kp_format("%s", kp_host.script ? "python" : "kernproof");
    if (kp_host.script)
        append_word(&command, kp_host.script, published);
    for (size_t i = 0; i < words->count; i++)
        append_word(&command, words->items[i], published);
    return command;
}

static void add(kp_strings *words, const char *option, const char *value)
{
    kp_strings_add(words, option);
    kp_strings_add(words, value);
}

static void add_each(kp_strings *words, const char *option, const kp_strings *values)
{
    for (size_t i = 0; i < values->count; i++)
        add(words, option, values->items[i]);
}

static void add_pair(kp_strings *words, const char *option, const char *key, kp_brief value)
{
    kp_strings_add(words, option);
    kp_strings_take(words, kp_format("%s=%s", key, value.text));
}

char *kp_replay_command(const kp_session *session, const kp_job *job, size_t variant,
                        const cJSON *knobs, bool published)
{
    const kp_settings *settings = &session->supervisor.settings;
    const kp_op *op = &session->supervisor.catalog.ops[job->op];
    kp_strings words = {0};
    kp_strings_add(&words, settings->mode == KP_CHECK   ? "check"
                           : settings->mode == KP_AUDIT ? "audit"
                                                        : "run");
    add(&words, "--backend", kp_backend_name(settings->backend));
    add_each(&words, "--plugin", &session->plugins);
    add_each(&words, "--plugin-flags", &session->plugin_flags);
    add(&words, "--op", op->about.name);
    add(&words, "--variant", op->variants[variant].about.name);
    add(&words, "--case", op->cases[job->use_case].name);
    /* A sweep follows from the case that it was made from, at that case's own size. */
    for (size_t p = 0; p < op->param_count; p++)
        if (!job->sweep || op->params[p].type != KP_PARAM_SIZE)
            add_pair(&words, "--set", op->params[p].name,
                     kp_param_text(&op->params[p], job->values.of[p]));
    if (job->sweep && kp_sweep_is_full(op, &job->values))
        add(&words, "--suite", "full");
    if (!job->end_setting)
        add_each(&words, "--in", &session->supervisor.names.inputs);
    const cJSON *knob = NULL;
    cJSON_ArrayForEach (knob, knobs)
        add_pair(&words, "--knob", knob->string, kp_brief_format("%d", knob->valueint));
    /* A worker that died has not said under which setting. */
    if (!knobs && settings->tune && op->variants[variant].knob_count)
        kp_strings_add(&words, "--tune");
    if (settings->exhaustive)
        kp_strings_add(&words, "--exhaustive");
    if (settings->timing.warm && settings->mode != KP_CHECK)
        add(&words, "--cache", "warm");
    if (settings->device)
        add(&words, "--device", kp_brief_format("%" PRId64, settings->device).text);
    const kp_settings usual = kp_session_defaults(settings->mode).supervisor.settings;
    if (settings->sanitizer && !usual.sanitizer)
        kp_strings_add(&words, "--sanitizer");
    if (settings->timeout != usual.timeout)
        add(&words, "--timeout", kp_brief_format("%g", settings->timeout).text);
    add(&words, "--seed", kp_brief_format("%" PRIu64, settings->seed).text);

    char *command = kp_command_text(&words, published);
    kp_strings_free(&words);
    return command;
}
