/* The options and the ending that compare, export and run --baseline share. */
#ifndef HARNESS_CLI_GATE_H
#define HARNESS_CLI_GATE_H

#include "harness/cli/options.h"
#include "harness/export/export.h"

/* Also sets the gate's defaults. */
void kp_add_gate_options(kp_parser *parser, kp_gate *gate);
void kp_add_export_options(kp_parser *parser, kp_exports *exports);

/* Prints and exports the comparison. A regression is a failure, with exit code 1. */
bool kp_conclude(const kp_comparison *comparison, const kp_exports *exports, kp_error *error);

#endif
