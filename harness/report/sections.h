/* The parts of the page. */
#ifndef HARNESS_REPORT_SECTIONS_H
#define HARNESS_REPORT_SECTIONS_H

#include "harness/report/cells.h"
#include "harness/report/page.h"
#include "harness/report/row_marks.h"
#include "harness/summary/overview.h"

/* The first screen: whether anything failed, the overview, and the failures. */
void kp_write_answer(kp_page *page, const kp_machine *machine);
void kp_write_overview(FILE *out, const kp_machine *machine);
/* `series` gains the families and plugins that it plots, so that each keeps its colour. */
void kp_plot_roofline(kp_page *page, const kp_machine *machine, kp_strings *series);
void kp_write_index(FILE *out, const kp_machine *machine);
/* Tables over all operations, folded: each case's fastest variant if the page has one GPU `alone`,
 * the verdicts, and the known defects. */
void kp_write_lists(FILE *out, const kp_machine *machine, bool alone);
/* These two write nothing where there is nothing to compare. */
void kp_write_side_by_side(kp_page *page, const kp_machines *machines);
void kp_write_history(kp_page *page, const kp_machine *machine);
void kp_write_operations(kp_page *page, const kp_machine *machine);
void kp_write_environment(kp_page *page, const kp_machine *machine);

void kp_plot_operation(kp_page *page, const kp_machine *machine, const kp_outline_op *op);

/* What a run on ptx adds: to the answer, and to an operation's section. */
void kp_write_advice(FILE *out, const kp_results *results);
void kp_write_cost_rows(FILE *out, const kp_outline_op *op);

/* What an audit adds: to the answer, and to an operation's section. */
void kp_write_dtypes(FILE *out, const kp_machine *machine);
void kp_write_audit_rows(FILE *out, const kp_outline_op *op);
void kp_plot_audit(kp_page *page, const kp_outline_op *op);

#endif
