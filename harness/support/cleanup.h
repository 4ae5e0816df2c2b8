/* Removes an unfinished file when a signal ends the process. */
#ifndef HARNESS_SUPPORT_CLEANUP_H
#define HARNESS_SUPPORT_CLEANUP_H

/* For one path at a time. Signals that are ignored or handled stay so. */
void kp_cleanup_begin(const char *path);
void kp_cleanup_end(void);

#endif
