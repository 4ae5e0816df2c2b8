#include "harness/run/supervisor.h"

#include "harness/run/channel.h"
#include "harness/support/clock.h"
#include "harness/support/host.h"
#include "harness/support/progress.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* For the harness's own work: opening a GPU, making inputs, the reference. */
static const double SETUP_TIMEOUT_SECONDS = 900;
static const double PROGRESS_SECONDS = 15;
static const double EXIT_SECONDS = 20;

/* Waits for the worker, and returns its wait status. */
static int reap(kp_supervisor *self, bool kill_first)
{
    int status = 0;
    char byte = 0;
    shutdown(self->socket, SHUT_WR);
    if (kill_first || kp_receive(self->socket, &byte, 1, kp_now() + EXIT_SECONDS) != KP_CLOSED)
        kill(self->worker, SIGKILL);
    while (waitpid(self->worker, &status, 0) < 0 && errno == EINTR)
        continue;
    close(self->socket);
    self->worker = 0;
    self->loaded = false;
    return status;
}

void kp_supervisor_stop(kp_supervisor *self)
{
    if (self->worker)
        reap(self, false);
}

/* By exec: a child that was only forked would hang in OpenMP, and could not use CUDA. */
static bool spawn(kp_supervisor *self, kp_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return kp_fail(error, KP_EXIT_MACHINE, "cannot start the worker: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], KP_WORKER_SOCKET);
    char *const own[] = {"kernproof", KP_WORKER_COMMAND, NULL};
    char *const *argv = kp_host.worker ? kp_host.worker : own;
    const char *path = kp_host.worker ? argv[0] : "/proc/self/exe";
    const int cause = posix_spawn(&self->worker, path, &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    self->socket = ends[0];
    if (cause == 0)
        return true;
    close(ends[0]);
    self->worker = 0;
    return kp_fail(error, KP_EXIT_MACHINE, "cannot start the worker: %s", strerror(cause));
}

static void send_request(const kp_supervisor *self, kp_request_kind kind, const kp_job *job)
{
    kp_request request = {.kind = kind, .settings = self->settings};
    if (job)
        request.job = *job;
    kp_send(self->socket, &request, sizeof request);
}

/* Ends a worker that did not answer, and says how it went. */
static kp_brief lose_worker(kp_supervisor *self, kp_reception reception, double seconds)
{
    const int status = reap(self, reception != KP_CLOSED);
    if (reception == KP_TIMED_OUT)
        return kp_brief_format("did not finish in %g s", seconds);
    if (WIFSIGNALED(status))
        return kp_brief_format("died: %s", strsignal(WTERMSIG(status)));
    return kp_brief_format("ended the process with exit code %d", WEXITSTATUS(status));
}

static bool reply_is_good(const cJSON *reply, kp_error *error)
{
    const char *message = kp_json_text(reply, "error", NULL);
    return !message ||
           kp_fail(error, (kp_exit)kp_json_integer(reply, "code", KP_EXIT_MACHINE), "%s", message);
}

static bool interrupted(kp_error *error)
{
    return kp_fail(error, KP_EXIT_INTERRUPTED, "interrupted");
}

/* The caller deletes *reply in any case. */
static bool await_reply(kp_supervisor *self, cJSON **reply, kp_error *error)
{
    const kp_reception reception =
        kp_receive_json(self->socket, reply, kp_now() + SETUP_TIMEOUT_SECONDS);
    if (reception == KP_RECEIVED)
        return reply_is_good(*reply, error);
    const kp_brief how = lose_worker(self, reception, SETUP_TIMEOUT_SECONDS);
    return reception == KP_INTERRUPTED
               ? interrupted(error)
               : kp_fail(error, KP_EXIT_MACHINE, "the worker %s as it started", how.text);
}

bool kp_supervisor_start(kp_supervisor *self, bool *absent, kp_error *error)
{
    *absent = false;
    if (!spawn(self, error))
        return false;
    send_request(self, KP_REQUEST_OPEN, NULL);
    cJSON *reply = NULL;
    const bool ok = await_reply(self, &reply, error);
    *absent = kp_json_flag(reply, "absent");
    if (ok) {
        kp_json_add_absent(self->environment, kp_json_get(reply, "environment"));
        self->memory = (kp_memory_limits){(size_t)kp_json_integer(reply, "capacity", 0),
                                          (size_t)kp_json_integer(reply, "guard_bytes", 0),
                                          kp_backend_type_of(self->settings.backend)->on_gpu};
    }
    cJSON_Delete(reply);
    if (!ok)
        kp_supervisor_stop(self);
    return ok;
}

static bool make_ready(kp_supervisor *self, kp_error *error)
{
    bool absent = false;
    if (!self->worker && !kp_supervisor_start(self, &absent, error))
        return false;
    if (self->loaded)
        return true;
    cJSON *message = cJSON_CreateObject();
    kp_json_set(message, "libraries", kp_json_from_strings(&self->names.libraries));
    kp_json_set(message, "inputs", kp_json_from_strings(&self->names.inputs));
    kp_json_set(message, "outputs", kp_json_from_strings(&self->names.outputs));
    kp_json_set(message, "knobs", kp_json_from_strings(&self->names.knobs));
    kp_json_set(message, "environment", cJSON_Duplicate(self->environment, true));
    send_request(self, KP_REQUEST_LOAD, NULL);
    kp_send_json(self->socket, message);
    cJSON *reply = NULL;
    self->loaded = await_reply(self, &reply, error);
    cJSON_Delete(reply);
    return self->loaded;
}

bool kp_supervisor_measure_limits(kp_supervisor *self, kp_error *error)
{
    if (!make_ready(self, error))
        return false;
    send_request(self, KP_REQUEST_LIMITS, NULL);
    cJSON *reply = NULL;
    const bool ok = await_reply(self, &reply, error);
    if (ok)
        kp_json_set(self->environment, "limits", cJSON_DetachItemFromObject(reply, "limits"));
    cJSON_Delete(reply);
    return ok;
}

/* Gives one variant this outcome; or, for -1, every variant that has none yet. */
static void give_verdict(kp_job *left, cJSON **outcomes, int64_t variant, kp_verdict verdict,
                         const char *reason)
{
    for (int64_t v = 0; v < KP_MAX_VARIANTS; v++) {
        if (!left->variants[v] || (variant >= 0 && v != variant))
            continue;
        left->variants[v] = false;
        outcomes[v] = cJSON_CreateObject();
        cJSON_AddStringToObject(outcomes[v], "verdict", kp_verdict_name(verdict));
        cJSON_AddStringToObject(outcomes[v], "reason", reason);
    }
}

static bool is_left(const kp_job *left, int64_t variant)
{
    return variant >= 0 && variant < KP_MAX_VARIANTS && left->variants[variant];
}

/* One that was only launched to be compared with is left out of the operation's later jobs too. */
static void note_lost(kp_supervisor *self, kp_job *left, int64_t variant)
{
    if (variant < 0 || variant >= KP_MAX_VARIANTS)
        return;
    left->lost[variant] = true;
    self->lost[variant] = self->lost[variant] || !left->variants[variant];
}

static void record_lost_worker(kp_supervisor *self, kp_job *left, cJSON **outcomes, int64_t running,
                               kp_reception reception, double seconds)
{
    const kp_brief how = lose_worker(self, reception, seconds);
    const bool known = is_left(left, running);
    const bool only_compared =
        running >= 0 && running < KP_MAX_VARIANTS && !known && !left->lost[running];
    note_lost(self, left, running);
    if (only_compared)
        return;
    char *reason =
        kp_format("%s %s%s", known ? "it" : "the operation's own code (inputs or reference)",
                  how.text, reception == KP_TIMED_OUT && known ? "; --timeout allows more" : "");
    kp_verdict verdict = reception == KP_TIMED_OUT ? KP_TIMEOUT : KP_CRASH;
    /* Nobody has said that the operation can be emulated at this size. */
    if (verdict == KP_TIMEOUT && left->many_rows &&
        !kp_backend_type_of(self->settings.backend)->on_gpu)
        verdict = KP_SKIP;
    give_verdict(left, outcomes, known ? running : -1, verdict, reason);
    free(reason);
}

/* One call of a reference may take any time, and shows no progress of its own. */
static void wait_with_progress(const kp_supervisor *self, const kp_job *job, double deadline)
{
    const double start = kp_now();
    while (kp_now() + PROGRESS_SECONDS < deadline &&
           kp_await(self->socket, kp_now() + PROGRESS_SECONDS) == KP_TIMED_OUT) {
        kp_progress_clear();
        kp_say("the inputs and the reference of %s have taken %.0f s so far",
               self->catalog.ops[job->op].about.name, kp_now() - start);
    }
}

/* Follows one worker through a job, until it is done or lost. */
static bool follow(kp_supervisor *self, kp_job *left, cJSON **outcomes, kp_error *error)
{
    for (int64_t running = -1;;) {
        const double seconds = running < 0 ? fmax(SETUP_TIMEOUT_SECONDS, self->settings.timeout)
                                           : self->settings.timeout;
        const double deadline = kp_now() + seconds;
        if (running < 0)
            wait_with_progress(self, left, deadline);
        cJSON *message = NULL;
        const kp_reception reception = kp_receive_json(self->socket, &message, deadline);
        if (reception == KP_INTERRUPTED) {
            reap(self, true);
            return interrupted(error);
        }
        if (reception != KP_RECEIVED) {
            record_lost_worker(self, left, outcomes, running, reception, seconds);
            return true;
        }

        running = kp_json_integer(message, "running", running);
        const int64_t variant = kp_json_integer(message, "variant", -1);
        const bool crashed = kp_verdict_of(kp_json_get(message, "outcome")) == KP_CRASH;
        if (crashed)
            note_lost(self, left, variant);
        if (is_left(left, variant)) {
            left->variants[variant] = false;
            outcomes[variant] = cJSON_DetachItemFromObject(message, "outcome");
        }
        const bool done = kp_json_flag(message, "done");
        const bool ok = reply_is_good(message, error);
        /* A GPU that has failed is no reason to skip a case: every later one would follow. */
        left->optional = left->optional && !kp_json_flag(message, "faulted");
        cJSON_Delete(message);
        if (crashed)
            reap(self, true);
        if (crashed || done)
            return ok;
    }
}

bool kp_supervisor_run(kp_supervisor *self, const kp_job *job, cJSON *outcomes[KP_MAX_VARIANTS],
                       kp_error *error)
{
    if (job->op != self->last_op)
        memset(self->lost, 0, sizeof self->lost);
    self->last_op = job->op;
    kp_job left = *job;
    memcpy(left.lost, self->lost, sizeof left.lost);
    while (memchr(left.variants, true, sizeof left.variants)) {
        if (!make_ready(self, error))
            return false;
        send_request(self, KP_REQUEST_JOB, &left);
        if (follow(self, &left, outcomes, error))
            continue;
        if (error->code != KP_EXIT_MACHINE || !left.optional)
            return false;
        give_verdict(&left, outcomes, -1, KP_SKIP, error->message);
        *error = (kp_error){0};
    }
    return true;
}
