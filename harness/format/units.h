/* Figures and verdicts as a page shows them. A figure that is not finite is a dash. */
#ifndef HARNESS_FORMAT_UNITS_H
#define HARNESS_FORMAT_UNITS_H

#include "harness/results/results.h"

kp_brief kp_show_number(double value);  /* 0.0123, 12.3, 1230, 1.2e-7 */
kp_brief kp_show_count(double value);   /* 4,194,304 */
kp_brief kp_show_time(double us);       /* 110.6 µs, 4.18 ms */
kp_brief kp_show_error(double value);   /* 6.1e-8, 0 */
kp_brief kp_show_share(double share);   /* 88% */
kp_brief kp_show_factor(double factor); /* 7.61× */

/* The verdict as the page words it: a known defect is "wrong". */
const char *kp_verdict_words(kp_verdict verdict);

#endif
