/* The markup that the page's tables share. */
#ifndef HARNESS_REPORT_CELLS_H
#define HARNESS_REPORT_CELLS_H

#include "harness/summary/machines.h"

#include <stdio.h>

/* `headings` are apart by "|"; one that begins with ">" is of a column of figures. */
void kp_table_open(FILE *out, const char *headings);
void kp_table_close(FILE *out);

/* Folds away what follows, up to "</details>". A browser lays out only what is open. */
void kp_fold_open(FILE *out, bool open, const char *summary, size_t count);

void kp_write_verdict(FILE *out, kp_verdict verdict);
void kp_write_tally(FILE *out, const size_t *verdicts);
/* A cell with the row's share of the roofline, as a bar and a figure. */
void kp_write_share_cell(FILE *out, const kp_row *row);
/* A cell that names the row's case, and one that links to its operation's section. */
void kp_write_case_cell(FILE *out, const kp_outline_op *op, const kp_row *row, const char *omitted);
void kp_write_op_cell(FILE *out, const kp_machine *machine, const kp_outline_op *op);
/* A table's row with that link, and the settings that the cases under it leave out. */
void kp_write_op_heading(FILE *out, const kp_machine *machine, const kp_outline_op *op,
                         size_t columns);

#endif
