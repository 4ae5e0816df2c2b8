/* The gate's rules for one row. docs/ci-gate.md gives them in words. */
#ifndef HARNESS_COMPARE_RULES_H
#define HARNESS_COMPARE_RULES_H

#include "harness/results/results.h"

/* In the order in which they are listed. */
typedef enum {
    KP_BROKEN, /* its verdict got worse, or it is new and fails */
    KP_LESS_ACCURATE,
    KP_SLOWER,
    KP_COSTLIER,
    KP_MISSING, /* or skipped where it used to run, or without the time or costs that it had */
    KP_STILL_FAILING,
    KP_NOISY,
    KP_FIXED,
    KP_MORE_ACCURATE,
    KP_FASTER,
    KP_CHEAPER,
    KP_ADDED,
    KP_UNCHANGED,
    KP_OUTCOME_COUNT,
} kp_outcome;

const char *kp_outcome_name(kp_outcome outcome);
bool kp_outcome_is_regression(kp_outcome outcome);

/* In place of a threshold: the one that was measured for runs on one card, or on two. */
#define KP_DEFAULT_THRESHOLD (-1.0)

/* A time has changed if it has moved by more than both. */
typedef struct {
    double percent, microseconds;
} kp_threshold;

/* `percent` is the user's, or KP_DEFAULT_THRESHOLD. */
kp_threshold kp_threshold_for(double percent, bool same_card);

/* A row's time, by its rounds. All NaN where it has no time that can be believed. */
typedef struct {
    double fastest, median;
    double slow;    /* the slowest but one, so that one disturbed round does not count */
    double spacing; /* the median step between rounds in order of time: two speeds give none */
    double tick;    /* of a coarse timer, if every round is snapped to one; else 0 */
} kp_rounds;

kp_rounds kp_rounds_of(const kp_row *row);

/* KP_SLOWER, KP_FASTER, KP_NOISY or KP_UNCHANGED. */
kp_outcome kp_judge_time(kp_rounds before, kp_rounds after, kp_threshold threshold);

/* Whether most rounds are slower than a second speed explains, whatever the fastest took. */
bool kp_is_mostly_slower(kp_rounds before, kp_rounds after, kp_threshold threshold);

/* Whether that holds, or the fastest round is past the threshold, noise or not. */
bool kp_looks_slower(kp_rounds before, kp_rounds after, kp_threshold threshold);

/* The member of "error" that is markedly larger in `after`, or null. */
const char *kp_grown_error(const kp_row *before, const kp_row *after, bool same_seed,
                           bool same_bounds);

/* What the verdicts alone say. Either row may be null. */
kp_outcome kp_judge_verdict(const kp_row *before, const kp_row *after);

#endif
