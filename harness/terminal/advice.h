#ifndef HARNESS_TERMINAL_ADVICE_H
#define HARNESS_TERMINAL_ADVICE_H

#include "harness/results/results.h"

#include <stdio.h>

/* The costliest lines of each plugin's variants; nothing unless the run was on ptx. */
void kp_print_advice(FILE *stream, const kp_results *results);

#endif
