/* Draws any number of charts as SVG, in one gnuplot process. gnuplot is given numbers only: each
 * text is a token that is replaced afterwards, so no name can be taken for a command or for markup.
 */
#ifndef HARNESS_PLOT_GNUPLOT_H
#define HARNESS_PLOT_GNUPLOT_H

#include "harness/plot/chart.h"

/* Adds an <svg> element to `pictures` for each chart, with ids that no other has. On failure the
 * message says how to get a gnuplot that works. */
bool kp_draw_charts(const kp_chart *charts, size_t count, kp_strings *pictures, kp_error *error);

#endif
