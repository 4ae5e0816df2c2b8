/* What a command needs before it can run a variant: a back end, plugins built for it, the catalog,
 * and a description of all that for the results. */
#ifndef HARNESS_RUN_SESSION_H
#define HARNESS_RUN_SESSION_H

#include "harness/run/supervisor.h"

typedef struct {
    const char *path;
    bool built;                   /* plain CUDA is not, where there is no nvcc */
    const kp_plugin_entry *entry; /* the origin of its operations and variants */
} kp_loaded_plugin;

typedef struct {
    /* Set these, and supervisor.settings and supervisor.names, before opening. */
    const char *backend; /* "auto", or a back end's name */
    kp_strings plugins;  /* as the user gave them */
    kp_strings plugin_flags;
    const char *baseline; /* results whose back end `auto` takes, or null */
    bool no_hazards;      /* on a GPU, `check` leaves out ptx */
    kp_supervisor supervisor;

    kp_loaded_plugin *loaded; /* each of `plugins`, and a host's script */
    size_t loaded_count;
    const kp_backend *local; /* under KP_PROFILE, where there is no worker */
    kp_error why_cpu;        /* why `auto` took no GPU */
} kp_session;

/* With the default settings for this mode. */
kp_session kp_session_defaults(kp_mode mode);

/* Each is closed by kp_session_close, even after a failure. */
bool kp_session_open(kp_session *session, kp_error *error);
/* The catalog alone, for a command that launches nothing. */
bool kp_session_open_catalog(kp_session *session, kp_error *error);
void kp_session_close(kp_session *session);

/* There are plugins, and all are .cu files. */
bool kp_session_has_sources(const kp_session *session);

/* Says which back end was taken. It waits until the input is known to be good, so that a refusal
 * is the only line. */
void kp_session_announce(const kp_session *session);

/* As kp_supervisor_run. */
bool kp_session_run(kp_session *session, const kp_job *job, cJSON *outcomes[KP_MAX_VARIANTS],
                    kp_error *error);

#endif
