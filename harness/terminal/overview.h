/* The page's short answer, for the end of a terminal's output. */
#ifndef HARNESS_TERMINAL_OVERVIEW_H
#define HARNESS_TERMINAL_OVERVIEW_H

#include "harness/results/results.h"

#include <stdio.h>

void kp_print_overview(FILE *stream, const kp_results *results);

#endif
