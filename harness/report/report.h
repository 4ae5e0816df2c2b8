/* report.html: one self-contained page, made from results files and nothing else. */
#ifndef HARNESS_REPORT_REPORT_H
#define HARNESS_REPORT_REPORT_H

#include "harness/results/results.h"

/* Replaces folder/report.html in one step, and makes the folder if need be. Several files, oldest
 * first, give a history, and several GPUs are shown side by side. Without a working gnuplot the
 * page has its tables alone, and stderr says how to get the plots: that is no error. */
bool kp_write_report(const kp_results *files, size_t count, const char *folder, kp_error *error);

#endif
