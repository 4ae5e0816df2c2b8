/* The compiler's command line for a plugin. */
#ifndef HARNESS_PLUGIN_COMMAND_H
#define HARNESS_PLUGIN_COMMAND_H

#include "harness/plugin/plugin.h"
#include "harness/support/process.h"

bool kp_uses_nvcc(const kp_plugin_target *target);
/* The compiler and its flags, without any file. */
kp_strings kp_compiler_command(const kp_plugin_target *target);
/* `more` follows the command, and ends in a null. */
kp_process kp_run_compiler(const kp_strings *command, const char *const *more);

/* The folders that hold the headers, and the variants' sources: those of the installation that the
 * program lies in, or else of the source tree that it was built from. */
kp_strings kp_include_folders(void);

/* Splits at spaces outside quotes. Nothing is expanded. */
void kp_split_words(kp_strings *words, const char *text, bool make_rule);
/* The environment variable, unless it is unset or empty. */
const char *kp_setting_or(const char *variable, const char *fallback);

#endif
