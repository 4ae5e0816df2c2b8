/* The parts of the page. */
#ifndef HARNESS_REPORT_SECTIONS_H
#define HARNESS_REPORT_SECTIONS_H

#include "harness/report/machines.h"
#include "harness/report/page.h"

/* What passed, what failed, and which variant is fastest. */
void kp_write_answer(kp_page *page, const kp_machine *machine);
void kp_write_operations(kp_page *page, const kp_machine *machine);
void kp_write_environment(kp_page *page, const kp_machine *machine);

void kp_plot_operation(kp_page *page, const kp_machine *machine, const kp_outline_op *op);

/* A cell that names the row's case, and one that links to its operation's section. */
void kp_write_case_cell(FILE *out, const kp_outline_op *op, const kp_row *row, const char *omitted);
void kp_write_op_cell(FILE *out, const kp_machine *machine, const kp_outline_op *op);

/* An item in the colour of the row's variant and the shape of its verdict, with both in the legend.
 * On hover it gives the row's figures. */
bool kp_chart_row(kp_chart *chart, const kp_outline_op *op, const kp_row *row, kp_chart_item item);
/* The shape that stands for the row's dtype, which is added to the legend. */
kp_mark kp_dtype_mark(kp_chart *chart, const kp_row *row);

#endif
