/* Keeps the reason for kp_last_error. */
#ifndef LIBRARY_FAILURE_H
#define LIBRARY_FAILURE_H

#include "kernproof/library.h"

void kp_note_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For `return kp_refuse(status, format, ...)`. */
#define kp_refuse(status, ...) (kp_note_failure(__VA_ARGS__), status)

#endif
