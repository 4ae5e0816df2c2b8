/* The text of a variant whose kernel is still to be written. */
#ifndef HARNESS_PLUGIN_SKELETON_H
#define HARNESS_PLUGIN_SKELETON_H

#include "core/registry.h"

/* It compiles, and its kernel names each tensor with its type and shape. The caller frees it. */
char *kp_variant_skeleton(const kp_op *op, const char *name);

/* Adds the lines of a header comment that give the command to check it, and the parameters. */
void kp_append_variant_usage(char **text, const kp_op *op, const char *name);

#endif
