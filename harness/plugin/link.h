/* Makes a plugin's shared library; for ptx, with the stand-in for the CUDA runtime. */
#ifndef HARNESS_PLUGIN_LINK_H
#define HARNESS_PLUGIN_LINK_H

#include "harness/plugin/plugin.h"

/* The text of the source that is linked beside the plugin's own; or null. */
const char *kp_linked_source(const kp_plugin_target *target);

/* Replaces *messages, which may be null, with the compiler's. */
bool kp_link_plugin(const kp_strings *command, const kp_plugin_target *target, const char *stub,
                    const char *output, char **messages);

#endif
