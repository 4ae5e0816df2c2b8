/* The options that several commands have. */
#ifndef HARNESS_CLI_SHARED_OPTIONS_H
#define HARNESS_CLI_SHARED_OPTIONS_H

#include "harness/cli/options.h"
#include "harness/run/session.h"

/* --backend, --plugin and --plugin-flags. */
void kp_add_catalog_options(kp_parser *parser, kp_session *session);
/* Those, and what a launch needs: --device, --timeout, --knob and --sanitizer. */
void kp_add_launch_options(kp_parser *parser, kp_session *session);
/* --set, --in and --seed. Pass *seed to kp_parse_seed afterwards. */
void kp_add_input_options(kp_parser *parser, kp_session *session, kp_strings *sets,
                          const char **seed);

/* A null text leaves the default. */
bool kp_parse_seed(const char *text, kp_session *session, kp_error *error);

/* One value for each parameter of one operation: its defaults, then --set, then what the files
 * imply. `outputs` may be null. */
bool kp_single_values(const kp_op *op, const kp_strings *sets, const kp_sources *inputs,
                      const kp_sources *outputs, uint64_t seed, kp_values *values, kp_error *error);

#endif
