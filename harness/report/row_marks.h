/* Rows as marks on a chart. Colour tells the variant; shape the dtype, unless the row did not pass.
 */
#ifndef HARNESS_REPORT_ROW_MARKS_H
#define HARNESS_REPORT_ROW_MARKS_H

#include "harness/summary/outline.h"

/* Adds `item` for the row, and what it needs to the legend. Unless the item has a text, it gives
 * the row's verdict and figures on hover. Returns whether the axes have a place for it. */
bool kp_chart_row(kp_chart *chart, const kp_outline_op *op, const kp_row *row, kp_chart_item item);

typedef struct {
    const kp_row *row;
    double x, y;
    char *series; /* allocated, and the same for points that a line joins; null for none */
} kp_series_point;

/* Sorts and adds the points, and frees their `series`. */
void kp_chart_series(kp_chart *chart, const kp_outline_op *op, kp_series_point *points,
                     size_t count);

#endif
