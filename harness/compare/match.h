/* Pairs the rows of two runs. */
#ifndef HARNESS_COMPARE_MATCH_H
#define HARNESS_COMPARE_MATCH_H

#include "harness/compare/compare.h"
#include "harness/results/keys.h"

/* Fills the comparison's changes. Returns how many rows of the new run also ran in the baseline. */
size_t kp_match_rows(kp_comparison *comparison, const kp_row_index *before,
                     const kp_row_index *after, const kp_gate *gate);

#endif
