/* Names come from plugins and files, and may hold any bytes. */
#ifndef HARNESS_SUPPORT_UTF8_H
#define HARNESS_SUPPORT_UTF8_H

#include <stddef.h>

/* The bytes in the character at `text`; 0 if it is malformed, a control, or not allowed in XML. */
size_t kp_printable_length(const char *text);

/* Puts "?" for each byte that is neither printable nor in `kept`. */
void kp_replace_unprintable(char *text, const char *kept);
/* A copy in which none is kept. The caller frees it. */
char *kp_printable_copy(const char *text);

#endif
