/* An audit as text, for a terminal. */
#ifndef HARNESS_TERMINAL_AUDIT_TABLE_H
#define HARNESS_TERMINAL_AUDIT_TABLE_H

#include "harness/results/results.h"

#include <stdio.h>

/* First the dtypes side by side, then each variant's worst row in each dtype; with `verbose`, all
 * of its rows. */
void kp_print_audit(FILE *stream, const kp_results *results, bool verbose);

#endif
