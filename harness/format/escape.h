/* Text and figures for other tools' formats. Text stays text, whatever bytes it holds, and a figure
 * that is not finite is left empty. */
#ifndef HARNESS_FORMAT_ESCAPE_H
#define HARNESS_FORMAT_ESCAPE_H

#include "harness/support/text.h"

#include <stdio.h>

/* For a table's cell or the middle of a line. Very long text is cut short. */
void kp_put_markdown(FILE *stream, const char *text);
/* One field, which a spreadsheet will not take for a formula. */
void kp_put_csv(FILE *stream, const char *text);

kp_brief kp_figure_cell(double value, int digits);

#endif
