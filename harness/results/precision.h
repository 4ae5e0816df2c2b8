/* The precision that a row's variant declares. */
#ifndef HARNESS_RESULTS_PRECISION_H
#define HARNESS_RESULTS_PRECISION_H

#include "harness/results/results.h"

/* "computes in f16, accumulates in f16"; empty where it declares none. */
kp_brief kp_precision_text(const kp_row *row);

/* Whether `row` declares something that `other` does not, and that lets it err more. */
bool kp_declares_lower(const kp_row *row, const kp_row *other);

#endif
