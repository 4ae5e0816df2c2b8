/* The unit of work: some variants of one case. Jobs and settings hold no pointers, so that they can
 * be sent to the worker as they are; both processes load the same catalog. */
#ifndef HARNESS_RUN_JOB_H
#define HARNESS_RUN_JOB_H

#include "harness/catalog/args.h"
#include "harness/timing/tune.h"

typedef enum {
    KP_CHECK,   /* judge */
    KP_RUN,     /* judge, and time where there is a GPU */
    KP_AUDIT,   /* the same, and study the error */
    KP_PROFILE, /* launch once, and judge */
    KP_EVAL,    /* launch once, and write the outputs */
} kp_mode;

typedef struct {
    kp_mode mode;
    kp_backend_id backend;
    int64_t device;
    uint64_t seed;
    double timeout; /* seconds, for one stretch of a variant's launches */
    bool sanitizer;
    bool exhaustive;
    kp_timing_plan timing;
    bool tune;
    double tune_seconds; /* for one row */
} kp_settings;

static inline bool kp_is_timed(const kp_settings *settings)
{
    return kp_backend_type_of(settings->backend)->on_gpu &&
           (settings->mode == KP_RUN || settings->mode == KP_AUDIT);
}

typedef struct {
    size_t op, use_case; /* positions in the catalog, and in the operation's cases */
    kp_values values;
    int64_t tile; /* of the variants, if a size was chosen around it; else 0 */
    bool variants[KP_MAX_VARIANTS];
    bool optional; /* a suite's own case: skipped, not refused, if it is too much for the machine */
    bool sweep;    /* an audit of every bit pattern of the input */
    bool many_rows; /* derived from a smoke case; if it does not suit, its outcomes are "omitted" */
    size_t rows_param;
    bool quiet;         /* what a variant prints is dropped */
    kp_setting setting; /* unless it is all zeros, this is checked and no other */
    /* If there is an end: one launch of each of these in kp_list_settings' list, on generated
     * inputs, and nothing else. */
    size_t first_setting, end_setting;
    bool lost[KP_MAX_VARIANTS]; /* have crashed or hung, so nothing is compared with them */
} kp_job;

static inline bool kp_is_from_plugin(const kp_impl *impl)
{
    return impl->origin != &kp_plugin_entry_point;
}

/* What the user gave by name. */
typedef struct {
    kp_strings libraries;       /* built plugins */
    kp_strings inputs, outputs; /* TENSOR=FILE */
    kp_strings knobs;           /* KNOB=VALUE */
} kp_names;

#endif
