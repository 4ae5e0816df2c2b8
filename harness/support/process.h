/* Runs another program, without a shell. */
#ifndef HARNESS_SUPPORT_PROCESS_H
#define HARNESS_SUPPORT_PROCESS_H

#include <stdbool.h>

typedef struct {
    bool started;
    int status;     /* its exit code, or 128 plus the signal that ended it */
    char *out;      /* what it wrote to stdout; never null */
    char *messages; /* and to stderr */
} kp_process;

/* Looks for argv[0] on the PATH, feeds it `input` (which may be null), and waits for it. */
kp_process kp_process_run(const char *const *argv, const char *input);
void kp_process_free(kp_process *process);

#endif
