/* Progress on stderr: one line that is redrawn on a terminal, and plain lines elsewhere. */
#ifndef HARNESS_SUPPORT_PROGRESS_H
#define HARNESS_SUPPORT_PROGRESS_H

#include <stddef.h>

void kp_progress(size_t done, size_t total, const char *label);

/* Call before anything else is printed. */
void kp_progress_clear(void);

#endif
