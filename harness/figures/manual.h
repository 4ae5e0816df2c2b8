/* Markdown tables of figures, for a manual. They are the first machine's; each other machine adds
 * a column with its fastest passing time. */
#ifndef HARNESS_FIGURES_MANUAL_H
#define HARNESS_FIGURES_MANUAL_H

#include "harness/figures/headline.h"

/* What was measured on, then a table for each operation, with a column for each variant. */
bool kp_write_manual_tables(const kp_machines *machines, const char *path, kp_error *error);
bool kp_write_headline_table(const kp_machines *machines, const kp_headlines *headlines,
                             const char *path, kp_error *error);

#endif
