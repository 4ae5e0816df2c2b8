/* One variant on one case: its launches, and the verdict on what they leave behind. */
#ifndef HARNESS_CHECK_TRIAL_H
#define HARNESS_CHECK_TRIAL_H

#include "harness/check/buffers.h"
#include "harness/check/judge.h"
#include "harness/results/results.h"

/* All ones is a NaN in every floating-point type. The other is a large finite number, which shows
 * where a NaN would be hidden: by fmax, by a comparison, or by a true value that is NaN. */
enum { KP_POISON_NAN = 0xFF, KP_POISON_FINITE = 0x7B };

/* What the variants of a case share. */
typedef struct {
    kp_buffers buffers;
    kp_expected expected[KP_MAX_TENSORS];
} kp_fixture;

typedef struct {
    const kp_impl *impl;
    const kp_variant *build;
    int32_t knobs[KP_MAX_KNOBS];
    size_t workspace_bytes;

    kp_verdict verdict;
    kp_error reason;
    bool hazard;     /* that is why it failed */
    bool loose_bits; /* on ptx: its outputs need not equal a GPU's */
    kp_error note;   /* what is harmless, but its author may want to know */
    const kp_defect *defect;
    bool judged;          /* `findings` and `digests` are valid */
    kp_findings findings; /* of its worst launch */
    uint64_t digests[KP_MAX_TENSORS];
    double seconds;         /* that its last launch took, by the host's clock */
    kp_status unread_error; /* that its last launch left in its CUDA runtime */

    /* What its launcher does on a GPU. */
    kp_stream_kind stream; /* that it is given, and timed on */
    bool waits;            /* for the GPU, so it cannot be queued behind the blocking kernel */
    int late_launches;     /* in a row, that left work on another stream */
    cJSON *kernels;

    cJSON *costs; /* of its first launch on ptx */

    kp_fixture *fixture;
} kp_trial;

/* Asks the variant whether it takes the case under these knobs, and for its workspace; the
 * instance needs only its shapes. The verdict is then `pass`, so far, or `skip`. */
void kp_trial_start(kp_trial *trial, const kp_impl *impl, const int32_t *knobs,
                    const kp_backend *backend, const kp_instance *instance);
void kp_trial_free(kp_trial *trial);

/* Its output is right, or wrong in a declared way: it may be timed. */
bool kp_trial_still_passes(const kp_trial *trial);
/* Ends it with this verdict. Returns false. */
bool kp_trial_end(kp_trial *trial, kp_verdict verdict, const char *format, ...) KP_PRINTF(3);

/* Poisons everything for one launch, and waits for that. */
void kp_trial_prepare(kp_trial *trial, uint8_t poison, kp_order order);
/* Queues one launch on trial->fixture. It takes the trial as `void *`, to be a kp_launcher. */
kp_status kp_trial_launch(void *closure);

/* The rest return whether the trial still passes. */

/* Waits for launches that returned `status`, and looks at everything but the outputs. */
bool kp_trial_synchronize(kp_trial *trial, kp_status status);
/* Judges the outputs. `when` goes before the reason of a failure. */
bool kp_trial_judge(kp_trial *trial, const char *when);
/* Decides what wrong elements mean: a known defect, a declared approximation, or a failure. */
bool kp_trial_final_verdict(kp_trial *trial, const kp_findings *findings, const char *when);
/* Prepares, launches once and synchronizes. */
bool kp_trial_run(kp_trial *trial, uint8_t poison, kp_order order);
/* The same in forward order. On ptx it also sets `costs`. */
bool kp_trial_run_counted(kp_trial *trial, uint8_t poison);
/* The whole check: several launches, under different poisons and orders. */
bool kp_trial_check(kp_trial *trial);

/* The members of a row that tell the outcome. */
cJSON *kp_trial_json(const kp_trial *trial, const kp_instance *instance);
cJSON *kp_knobs_json(const kp_impl *impl, const int32_t *knobs);

#endif
