/* The short answer that opens the page and ends the terminal's output: a line for each variant of a
 * plugin, then one for each family of operations. */
#ifndef HARNESS_SUMMARY_OVERVIEW_H
#define HARNESS_SUMMARY_OVERVIEW_H

#include "harness/summary/outline.h"

typedef struct {
    const char *title; /* the plugin's file, or the family */
    const kp_outline_op *op;
    const kp_case_rows *group; /* the timed case that is nearest the defaults; or null */
    const kp_row *row;         /* in it: the plugin's variant, or else the fastest that passes */
    /* For a plugin's variant: */
    const char *variant;
    size_t verdicts[KP_VERDICT_COUNT];
} kp_overview_line;

typedef struct {
    kp_overview_line *lines; /* the caller frees them */
    size_t count;
} kp_overview;

/* A family is shown by its operation that takes longest, so that the line flatters nothing. A run
 * of a few operations has a line for each. */
kp_overview kp_overview_of(const kp_outline *outline);

/* The fastest passing variant of the timed case that is nearest the defaults; or null. */
const kp_row *kp_typical_fastest(const kp_outline_op *op);

/* Its one variant is there only to be compared with, so it stays out of headline figures. */
bool kp_has_only_baseline(const kp_outline_op *op);

/* How far a case is from the operation's defaults: 1 for each parameter that differs, and a half if
 * it has no baseline. */
double kp_distance_from_defaults(const kp_outline_op *op, const kp_case_rows *group);

/* For a line that has a row: "computes in tf32, the fastest", "1.20× the time of staged", or "".
 * The caller frees it. */
char *kp_standing(const kp_overview_line *line);

#endif
