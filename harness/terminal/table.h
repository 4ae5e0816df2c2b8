/* Results as text, for a terminal. */
#ifndef HARNESS_TERMINAL_TABLE_H
#define HARNESS_TERMINAL_TABLE_H

#include "harness/results/results.h"

#include <stdio.h>

/* Every case with its variants. `verbose` adds skipped rows, kernels' resources and tuning. */
void kp_print_cases(FILE *stream, const kp_results *results, bool verbose);
/* One line for each variant, over all its cases. */
void kp_print_variants(FILE *stream, const kp_results *results);
/* Why rows were skipped or are known to be wrong, and the run's notes. */
void kp_print_remarks(FILE *stream, const kp_results *results);
/* How many rows have each verdict, and whether any was timed. */
void kp_print_totals(FILE *stream, const kp_results *results);

/* The caller frees these. */
char *kp_case_title(const cJSON *row);
char *kp_failure_text(const cJSON *row, const char *replay);

/* One line, without control characters: names come from plugins and files. */
void kp_print_line(FILE *stream, const char *format, ...) KP_PRINTF(2);

/* A figure in this format, or a dash for NaN. */
kp_brief kp_cell(const char *format, double value);

#endif
