/* The commands. Each takes its own name as argv[0], and leaves its outcome in `error`, which starts
 * as success: main prints the message, if there is one, and exits with the code. */
#ifndef HARNESS_CLI_COMMANDS_H
#define HARNESS_CLI_COMMANDS_H

#include "core/error.h"

void kp_command_list(int argc, char **argv, kp_error *error);
void kp_command_run(int argc, char **argv, kp_error *error);
void kp_command_check(int argc, char **argv, kp_error *error);
void kp_command_audit(int argc, char **argv, kp_error *error);
void kp_command_eval(int argc, char **argv, kp_error *error);
void kp_command_verify(int argc, char **argv, kp_error *error);
void kp_command_new(int argc, char **argv, kp_error *error);
void kp_command_report(int argc, char **argv, kp_error *error);
void kp_command_pick(int argc, char **argv, kp_error *error);
void kp_command_compare(int argc, char **argv, kp_error *error);
void kp_command_merge(int argc, char **argv, kp_error *error);
void kp_command_export(int argc, char **argv, kp_error *error);

#endif
