/* Compares outputs with what is expected, and keeps the tally. */
#ifndef HARNESS_CHECK_JUDGE_H
#define HARNESS_CHECK_JUDGE_H

#include "harness/check/expected.h"

enum { KP_WORST_KEPT = 5, KP_NO_POISON = -1 };

typedef struct {
    int64_t index;
    double excess, bound;
    kp_brief got, wanted;
} kp_miss;

/* For one output. Start it zeroed. */
typedef struct {
    int64_t compared, wrong;
    int64_t unwritten; /* wrong, and still poison */
    double worst, max_abs;
    long double error_squares, truth_squares;
    long double avoidable_squares; /* of the errors, less what storing them may add */
    long double total_error_squares, total_truth_squares;
    /* The greatest |true| / bound: 1 over the least gain error that would fail. */
    double most_value_over_bound;
    bool significant;    /* some true value is one that the storage type tells from zero */
    kp_brief blind_spot; /* as the sample's */
    bool has_suspects;   /* some wrong elements were sought out, so their places show no pattern */
    kp_miss misses[KP_WORST_KEPT]; /* the worst first; right elements too, for want of others */
    size_t miss_count;
    /* Where the wrong ones lie. */
    int64_t first_wrong, last_wrong;
    uint64_t stride;
    int64_t right_before, right_after; /* before the first, and after the last */
} kp_tally;

typedef struct {
    kp_tally of[KP_MAX_TENSORS];
    int64_t peers;   /* other variants, whose whole outputs these were compared with */
    bool exhaustive; /* every element of one launch went to the reference */
} kp_findings;

/* `got` holds the stored elements at expected->indices. Indices should rise from call to call. */
void kp_judge(kp_tally *tally, const kp_expected *expected, const void *got, int poison);

/* Adds the tally of elements that come later. */
void kp_tally_merge(kp_tally *tally, const kp_tally *later);

/* The output with the worst element. */
size_t kp_worst_tensor(const kp_findings *findings);
int64_t kp_wrong_count(const kp_findings *findings);
int64_t kp_unwritten_count(const kp_findings *findings);
/* The greatest over the outputs; NaN if a wrong element is not finite. */
double kp_relative_error(const kp_findings *findings);

/* A row's "error". */
cJSON *kp_findings_json(const kp_findings *findings, const kp_instance *instance);

#endif
