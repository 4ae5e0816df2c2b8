/* An operation's rows, gathered so that those that differ only in their dtype share a line. */
#ifndef HARNESS_SUMMARY_DTYPE_LINES_H
#define HARNESS_SUMMARY_DTYPE_LINES_H

#include "harness/summary/outline.h"

enum { KP_LINE_DTYPES = 3 };
/* f32, f16, bf16. A row of another type, or of none, takes the first place of a line of its own. */
extern const char *const kp_line_dtypes[KP_LINE_DTYPES];

typedef struct {
    const kp_row *first;
    const kp_row *rows[KP_LINE_DTYPES]; /* or null */
    size_t position;
} kp_dtype_line;

/* In the file's order, without the skipped rows. The caller frees the result. */
kp_dtype_line *kp_dtype_lines(const kp_outline_op *op, size_t *count);

#endif
