/* Writes HTML and SVG in which a name stays text. */
#ifndef HARNESS_REPORT_HTML_H
#define HARNESS_REPORT_HTML_H

#include "harness/support/error.h"

#include <stdio.h>

/* Safe as content and in a quoted attribute. A control character becomes a space, and a byte that
 * is not UTF-8 a question mark. */
void kp_html_text(FILE *out, const char *text);

/* Like fprintf, with only %s and %zu. The format is markup; every %s is written as text. */
void kp_html(FILE *out, const char *format, ...) KP_PRINTF(2);

/* A stream that gathers what is written to it. */
typedef struct {
    FILE *stream;
    char *text; /* once the stream is closed; the owner frees it */
    size_t length;
} kp_draft;

void kp_draft_open(kp_draft *draft);
char *kp_draft_close(kp_draft *draft) __attribute__((returns_nonnull));

#endif
