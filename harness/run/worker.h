/* The process in which variants run, so that a crash or a hang costs one row. */
#ifndef HARNESS_RUN_WORKER_H
#define HARNESS_RUN_WORKER_H

/* Serves requests until the socket closes. Returns the exit code. */
int kp_worker_main(void);

#endif
