/* The gnuplot script for a chart: its numbers, then the scripts of plots/. */
#ifndef HARNESS_PLOT_SCRIPT_H
#define HARNESS_PLOT_SCRIPT_H

#include "harness/plot/chart.h"

#include <stdio.h>

/* The script writes "[i]" for a text whose SVG markup it adds to `tokens` at i. */
void kp_write_script(FILE *out, const kp_chart *chart, kp_strings *tokens);

#endif
