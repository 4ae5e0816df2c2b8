#include "harness/run/worker.h"

#include "harness/run/channel.h"
#include "harness/run/execute.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    const kp_backend *backend;
    kp_catalog catalog;
    kp_names names;
    cJSON *environment;
    const kp_op *op; /* of the job in hand */
} worker;

static cJSON *event(const worker *self, const char *key, const kp_impl *impl)
{
    cJSON *message = cJSON_CreateObject();
    cJSON_AddNumberToObject(message, key, impl ? (double)(impl - self->op->variants) : -1);
    return message;
}

static void send_running(void *closure, const kp_impl *impl)
{
    kp_send_json(KP_WORKER_SOCKET, event(closure, "running", impl));
}

static void send_outcome(void *closure, const kp_impl *impl, cJSON *outcome)
{
    cJSON *message = event(closure, "variant", impl);
    kp_json_set(message, "outcome", outcome);
    kp_send_json(KP_WORKER_SOCKET, message);
}

static bool load(worker *self, kp_error *error)
{
    cJSON *message = NULL;
    kp_receive_json(KP_WORKER_SOCKET, &message, HUGE_VAL);
    kp_json_strings(message, "libraries", &self->names.libraries);
    kp_json_strings(message, "inputs", &self->names.inputs);
    kp_json_strings(message, "outputs", &self->names.outputs);
    kp_json_strings(message, "knobs", &self->names.knobs);
    self->environment = cJSON_DetachItemFromObject(message, "environment");
    cJSON_Delete(message);
    return kp_catalog_open(&self->catalog, &self->names.libraries, error);
}

/* Sends stdout and stderr to `descriptor`, and closes it. */
static void redirect(int descriptor)
{
    fflush(stdout);
    if (descriptor < 0)
        return;
    dup2(descriptor, STDOUT_FILENO);
    dup2(descriptor, STDERR_FILENO);
    close(descriptor);
}

/* Freeing and allocating between rows moves times by tens of percent, so the arena of a timed run
 * starts large enough for the standard suite. A check leaves that memory to other processes. */
static void reserve_arena(const kp_backend *backend)
{
    const size_t ample = (size_t)20 << 30;
    backend->arena(backend->capacity / 2 < ample ? backend->capacity / 2 : ample);
}

static bool serve(worker *self, const kp_request *request, cJSON *reply, kp_error *error)
{
    if (request->kind == KP_REQUEST_OPEN) {
        bool absent = false;
        self->backend = kp_backend_open(request->settings.backend, (int)request->settings.device,
                                        kp_json_child(reply, "environment"), &absent, error);
        cJSON_AddBoolToObject(reply, "absent", absent);
        if (!self->backend)
            return false;
        cJSON_AddNumberToObject(reply, "capacity", (double)self->backend->capacity);
        cJSON_AddNumberToObject(reply, "guard_bytes", (double)self->backend->guard_bytes);
        if (kp_is_timed(&request->settings))
            reserve_arena(self->backend);
        return true;
    }
    if (!self->backend)
        return kp_fail(error, KP_EXIT_MACHINE, "the worker has no back end");
    if (request->kind == KP_REQUEST_LOAD)
        return load(self, error);
    if (request->kind == KP_REQUEST_LIMITS) {
        cJSON *limits = kp_json_child(self->environment, "limits");
        self->backend->gpu->measure_limits(limits);
        kp_json_set(reply, "limits", cJSON_Duplicate(limits, true));
        const char *fault = self->backend->finish();
        return !fault ||
               kp_fail(error, KP_EXIT_MACHINE, "measuring the GPU's limits failed: %s", fault);
    }
    self->op = &self->catalog.ops[request->job.op];
    const kp_executor executor = {self->backend, &self->catalog,    &request->settings,
                                  &self->names,  self->environment, {send_running, self},
                                  send_outcome};
    const int terminal = request->job.quiet ? dup(STDERR_FILENO) : -1;
    redirect(terminal < 0 ? -1 : open("/dev/null", O_WRONLY));
    const bool ok = kp_execute(&executor, &request->job, error);
    redirect(terminal);
    cJSON_AddBoolToObject(reply, "faulted", !ok && self->backend->finish());
    return ok;
}

int kp_worker_main(void)
{
    /* It goes with its parent, however that ends; the parent alone answers Ctrl-C, and what a
     * batch system sends to a whole job. What a kernel prints must not mix with the results on
     * stdout. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOLBF, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    static worker self;
    kp_request request;
    while (kp_receive(KP_WORKER_SOCKET, &request, sizeof request, HUGE_VAL) == KP_RECEIVED) {
        kp_error error = {0};
        cJSON *reply = cJSON_CreateObject();
        cJSON_AddTrueToObject(reply, "done");
        if (!serve(&self, &request, reply, &error)) {
            cJSON_AddStringToObject(reply, "error", error.message);
            cJSON_AddNumberToObject(reply, "code", error.code);
        }
        kp_send_json(KP_WORKER_SOCKET, reply);
    }
    return KP_EXIT_OK;
}
