/* How thoroughly a row was checked, in the words that the terminal and the page share. */
#ifndef HARNESS_RESULTS_COVERAGE_H
#define HARNESS_RESULTS_COVERAGE_H

#include "harness/results/results.h"

/* The share of its elements that went to the reference, if that is not all of them; else NaN. */
double kp_sampled_share(const kp_row *row);

/* Each is null where there is nothing to say. The caller frees it. */

/* "0.78% sampled, the rest compared with 2 other variants" */
char *kp_sample_text(const kp_row *row);
/* "zeros would pass in y[3,:]" */
char *kp_weakness_text(const kp_row *row);

#endif
