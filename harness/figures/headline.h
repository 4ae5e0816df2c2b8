/* The few cases that a README shows: as a Markdown table and as a picture. */
#ifndef HARNESS_FIGURES_HEADLINE_H
#define HARNESS_FIGURES_HEADLINE_H

#include "harness/summary/machines.h"

#include <stdio.h>

typedef struct {
    const char *words; /* that chose it */
    const kp_outline_op *op;
    const kp_case_rows *group; /* which has a fastest row */
} kp_headline;

typedef struct {
    kp_headline *items; /* the caller frees this */
    size_t count;
} kp_headlines;

/* Each of `choices` is "OP [CASE] [KEY=VALUE]...", and stands for the matching case that is nearest
 * the defaults. With none, every timed operation has a line. */
bool kp_choose_headlines(const kp_machine *machine, const kp_strings *choices,
                         kp_headlines *headlines, kp_error *error);

/* An SVG file of each line's fastest passing variant against its baseline, for light and dark
 * pages. */
bool kp_write_headline_plot(const kp_machine *machine, const kp_headlines *headlines,
                            const char *path, kp_error *error);

#endif
