/* A command's table of options as --help, as a section of the man page, and as bash completion. */
#ifndef HARNESS_CLI_HELP_H
#define HARNESS_CLI_HELP_H

#include "harness/cli/options.h"

/* `format` is the value of --help: null, "man" or "bash". False for any other. */
bool kp_print_help(const kp_parser *parser, const char *format);

/* Prints text as a line of a man page. */
void kp_print_roff(const char *text);

#endif
