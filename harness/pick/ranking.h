/* Decides which variant wins at one point, and where one point's winner gives way to the next's. */
#ifndef HARNESS_PICK_RANKING_H
#define HARNESS_PICK_RANKING_H

#include "harness/pick/points.h"

/* One variant's rows at a point. Over several inputs, times are geometric means, and the error and
 * the workspace are the largest. */
typedef struct {
    const kp_measurement *first; /* its knobs are the ones that a pick records */
    kp_strings inputs;           /* those that it was timed on */
    double median_us, low_us, high_us;
    double error; /* total relative L2; infinite where it is not known */
    double workspace_bytes;
    bool deterministic;
    char *excluded; /* the reason; null if it qualifies */
} kp_candidate;

typedef struct {
    kp_candidate *candidates;
    size_t count;
    const kp_candidate *winner, *runner_up; /* or null */
    bool tie;
} kp_ranking;

kp_ranking kp_rank_variants(const kp_point *point, const kp_constraints *constraints);
void kp_ranking_free(kp_ranking *ranking);

/* The greatest size that goes to the smaller of two neighbouring points. */
double kp_last_size(const kp_ranking *smaller, const kp_ranking *larger);

#endif
