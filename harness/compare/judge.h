/* What became of one row: its verdict, its error, and its time or costs. */
#ifndef HARNESS_COMPARE_JUDGE_H
#define HARNESS_COMPARE_JUDGE_H

#include "harness/compare/compare.h"

/* Judges the pair, of which one may be null, into the comparison's next change. */
void kp_add_change(kp_comparison *comparison, const kp_row *before, const kp_row *after,
                   const kp_row *row, const kp_gate *gate);

/* A glob may also end at any slash, so "sh_forward/staged" means all of that variant's rows. */
bool kp_glob_matches_row(const char *glob, const char *name);

#endif
