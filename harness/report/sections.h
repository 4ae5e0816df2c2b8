/* The parts of the page. */
#ifndef HARNESS_REPORT_SECTIONS_H
#define HARNESS_REPORT_SECTIONS_H

#include "harness/report/cells.h"
#include "harness/report/page.h"
#include "harness/report/row_marks.h"

/* What passed, what failed, and which variant is fastest. Its long tables start folded, unless the
 * page is of one file `alone`. */
void kp_write_answer(kp_page *page, const kp_machine *machine, bool alone);
/* These two write nothing where there is nothing to compare. */
void kp_write_side_by_side(kp_page *page, const kp_machines *machines);
void kp_write_history(kp_page *page, const kp_machine *machine);
void kp_write_operations(kp_page *page, const kp_machine *machine);
void kp_write_environment(kp_page *page, const kp_machine *machine);

void kp_plot_operation(kp_page *page, const kp_machine *machine, const kp_outline_op *op);

/* What an audit adds: to the answer, and to an operation's section. */
void kp_write_dtypes(FILE *out, const kp_machine *machine);
void kp_write_audit_rows(FILE *out, const kp_outline_op *op);
void kp_plot_audit(kp_page *page, const kp_outline_op *op);

#endif
