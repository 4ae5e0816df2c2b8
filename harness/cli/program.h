/* The whole program, for main and for a host (support/host.h). */
#ifndef HARNESS_CLI_PROGRAM_H
#define HARNESS_CLI_PROGRAM_H

/* Returns the exit code. It takes over the process's signals. */
int kp_main(int argc, char **argv);

#endif
