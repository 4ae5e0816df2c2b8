/* What a comparison says beside its rows. */
#ifndef HARNESS_COMPARE_NOTES_H
#define HARNESS_COMPARE_NOTES_H

#include "harness/compare/compare.h"

void kp_add_notes(kp_comparison *comparison, const kp_gate *gate);
/* The caller frees it. */
char *kp_summarise_comparison(const kp_comparison *comparison);

#endif
