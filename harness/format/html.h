/* Writes HTML and SVG in which a name stays text. */
#ifndef HARNESS_FORMAT_HTML_H
#define HARNESS_FORMAT_HTML_H

#include "core/error.h"

#include <stdio.h>

/* Safe as content and in a quoted attribute. A control character becomes a space, and a byte that
 * is not UTF-8 a question mark. */
void kp_html_text(FILE *out, const char *text);

/* Like fprintf, with only %s and %zu. The format is markup; every %s is written as text. */
void kp_html(FILE *out, const char *format, ...) KP_PRINTF(2);

#endif
