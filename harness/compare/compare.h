/* Two results files, matched row by row and judged. */
#ifndef HARNESS_COMPARE_COMPARE_H
#define HARNESS_COMPARE_COMPARE_H

#include "harness/compare/rules.h"

#include <stdio.h>

typedef struct {
    double threshold; /* percent, or KP_DEFAULT_THRESHOLD */
    bool allow_missing;
    bool across_gpus;
    bool may_share_nothing; /* as one shard of a run may */
    bool may_lack_times;    /* as `check` does, and a run that is only planned */
    kp_strings accept;      /* globs over rows' names: what they match may do anything but break */
    /* Optional: whether the new run was asked for a row of the baseline that it lacks. */
    bool (*expected)(const kp_row *row, const void *context);
    const void *context;
} kp_gate;

typedef struct {
    const kp_row *before, *after; /* one may be null */
    const kp_row *row;            /* `after`, or else `before` */
    char *name;
    kp_outcome outcome;
    bool fails;                          /* a regression that nothing excuses */
    bool suspect;                        /* it would be fair to measure it again */
    double before_us, after_us, percent; /* of the rounds that were judged; NaN if there are none */
    char *detail;                        /* printable, and may be empty */
} kp_change;

typedef struct {
    const kp_results *before, *after;
    kp_change *changes; /* those that fail first, then by outcome, then the largest first */
    size_t count, failures;
    size_t outcomes[KP_OUTCOME_COUNT];
    kp_threshold threshold;
    bool same_card;
    bool informative; /* across GPUs: nothing fails */
    kp_strings notes;
    char *summary; /* "1 regression in 120 rows: 1 slower, 119 unchanged" */
} kp_comparison;

/* The names are for messages. The comparison points into both results, and is safe to free after a
 * failure. A regression is no failure of this function. */
bool kp_compare(kp_comparison *comparison, const kp_results *before, const char *before_name,
                const kp_results *after, const char *after_name, const kp_gate *gate,
                kp_error *error);
void kp_comparison_free(kp_comparison *comparison);

/* A copy of the new results, in which each suspect row is replaced by its row in `again`, if that
 * ran. So an alarm counts only if a second process raises it too. A row that fails in `again` is
 * taken whether or not it was suspect. The caller frees `confirmed`. */
bool kp_take_second_measurement(kp_results *confirmed, const kp_comparison *first,
                                const kp_results *again, kp_error *error);

/* Empty for a figure that is not finite. */
kp_brief kp_time_cell(double microseconds);
kp_brief kp_change_cell(double percent); /* +5.1% */
/* "slower", or "slower (accepted)". */
kp_brief kp_change_label(const kp_comparison *comparison, const kp_change *change);
/* Every row that changed, the notes and the summary. */
void kp_print_comparison(FILE *stream, const kp_comparison *comparison);

#endif
